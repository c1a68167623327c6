import type { ArgumentsCamelCase, Argv } from 'yargs';
import { openWorkspace, type Workspace } from '../lib/config/workspace.ts';
import { isWritable } from '../lib/git/access.ts';
import { type Repo, requireRepo } from '../lib/git/repo.ts';
import { openStore, type Store } from '../lib/store/records.ts';

export interface Command<Args = object> {
  /** In yargs' notation, such as `show <id>`. */
  usage: string;
  /** `false` hides the command. */
  describe: string | false;
  /** Added to a usage error. */
  hint?: string;
  options?(yargs: Argv): Argv<Args>;
  /**
   * Returns the exit code, 0 if nothing. Typed with no arguments at all, a command that needs none is run without
   * yargs, so an option's default belongs here and not in `options`.
   */
  run(args: ArgumentsCamelCase<Args>): Promise<number | undefined>;
}

export function command<Args>(definition: Command<Args>): Command {
  return definition as unknown as Command;
}

export const jsonOption = { type: 'boolean', describe: 'Print JSON' } as const;

export function currentRepo(): Repo {
  return requireRepo(process.cwd());
}

/** `repair` writes where it can, to keep the ledger aligned and its caches warm, and reads where it cannot. */
export async function workspaceHere(mode: Store['mode'] | 'repair', repo = currentRepo()): Promise<Workspace> {
  const writable = mode !== 'read' && isWritable(repo.commonDir);
  if (mode === 'write' && !writable) {
    throw new Error(
      `${repo.commonDir} is read-only, so nothing can be recorded. \`git gate check\` runs the suite without writing.`,
    );
  }
  return openWorkspace(await openStore(repo, !writable ? 'read' : mode === 'repair' ? 'hook' : mode), repo);
}
