/** The format of everything in `gate/store`. migrate.ts reads format 1. */
export const STORE_VERSION = 2;

/**
 * Every kind of file that the gate keeps in git's common directory. `*` stands for a name. What each holds is in
 * schemas.ts. A file that does not match its schema is lost, and the comment says what follows from that.
 */
export const PRIVATE_FILES = {
  // These lie beside `gate/`, so that a clone which loses that directory still knows itself and still has hooks.

  /** `CloneId`. If lost, it is taken from `ledgerState`. */
  cloneId: 'gate-clone',
  /** A worktree's id, in that worktree's own git directory. If lost, it is taken from the records that name it. */
  worktreeId: 'gate-worktree',
  /** In a worktree's own git directory, until `gate.setup` has succeeded there. If lost, it is not run again. */
  setupDue: 'gate-setup-due',
  /** In a worktree's own git directory: the dates of its uncommitted files. If lost, they are dated afresh. */
  seenChanges: 'gate-seen',
  /** A line for each note that was published. If lost, the clone may take itself for a copy, and a new id. */
  published: 'gate-published',
  /** The shell script that hooks run. If lost, `doctor` says so, and `init` writes it again. */
  launcher: 'gate-hook',
  /** The shell scripts that git's hooks run. Likewise. */
  gitHook: 'gate-git-hooks/*',

  /** A link that names the process which holds it. */
  lock: 'gate/*.lock',
  /** Lines of text for `doctor`. Nothing depends on them. */
  log: 'gate/*.log',
  /** Only its time counts: when something last happened. If that of `init` is lost, undated files are debt. */
  stamp: 'gate/fired/*',
  /** The digests of the approved commands. If lost, the commands in `.gitgate` need approval again. */
  approvals: 'gate/trusted.json',
  /** `Receipt`. If lost, `uninstall` removes the gate's entries but may leave an empty list or folder. */
  receipt: 'gate/installed.json',
  /** A directory that `restore` turns back into a worktree. If its journal is lost, its files stay where they are. */
  rescue: 'gate/rescues/*',
  /** A rescue that is being deleted. */
  trash: 'gate/trash/*',

  /** `LocalRecord`, as `SHELF/KIND.ID`. If lost, it is rebuilt from its note and the checks run again. */
  record: 'gate/store/*.json',
  /** `LedgerState`. If lost, the records and the notes are compared in full. */
  ledgerState: 'gate/store/ledger.json',
  /** What publishing.ts keeps. If lost, open sessions publish nothing until the next push, and a refusal is forgotten. */
  publishing: 'gate/store/publishing/*',
  /** Lines that tell the launcher which of a session's hooks can wait. If lost, Node starts and writes them again. */
  rules: 'gate/store/rules/*',
  /** A directory with a file for each hook that waited. If lost, what changed meanwhile is debt, marked as unsure. */
  events: 'gate/store/events/*',
  /** Lines that tell post-checkout where it may have something to say. If lost, Node starts and writes them again. */
  checkoutTriggers: 'gate/store/untold',
  /** Anything that can be worked out again, each with a schema of its own. If lost, something may be said twice. */
  cache: 'gate/store/cache/*',
} as const;

export type PrivateFile = keyof typeof PRIVATE_FILES;

/** `path.join` would take a twentieth of a hook's time, and these paths have nothing to normalise. */
export function pathOf(gitDir: string, kind: PrivateFile, name = ''): string {
  return `${gitDir}/${PRIVATE_FILES[kind].split('*').join(name)}`;
}

/** The part that belongs to one clone id, and that a copy of the clone starts without. */
export function storeDir(commonDir: string, ...parts: string[]): string {
  return [commonDir, 'gate/store', ...parts].join('/');
}

export function privateDir(commonDir: string): string {
  return `${commonDir}/gate`;
}
