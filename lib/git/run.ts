import { once } from '../host/async.ts';
import { CHILD_VARIABLE, type ExecOptions, type ExecResult, exec } from '../host/exec.ts';
import type { Repo } from './repo.ts';

export interface GitOptions extends Omit<ExecOptions, 'cwd'> {
  /** Settings for this call alone, as `key=value`. */
  config?: string[];
}

/** A worktree, or `{ commonDir }` alone for a command that needs none and must work when it is gone. */
export type Where = (Pick<Repo, 'root'> & Partial<Repo>) | Pick<Repo, 'commonDir'>;

/** A git hook inherits the first group, which would make git answer for the wrong worktree. The rest change output. */
const MISLEADING =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|OBJECT_DIRECTORY|QUARANTINE_PATH|CONFIG|\w+_PATHSPECS|DIFF_OPTS|EXTERNAL_DIFF)$/;

/** The user's environment, fit for any child of the gate. */
export const childEnvironment = once((): NodeJS.ProcessEnv => {
  const inherited = Object.entries(process.env).filter(([name]) => !MISLEADING.test(name));
  // GIT_GATE=0: what the gate does must not fire the gate's hooks.
  return { ...Object.fromEntries(inherited), GIT_GATE: '0', [CHILD_VARIABLE]: '1' };
});

const PLUMBING: NodeJS.ProcessEnv = {
  LC_ALL: 'C',
  // `git status` would otherwise take index.lock from under the user.
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone would otherwise go to the network, or ask for a password, inside a hook.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
  GIT_TERMINAL_PROMPT: '0',
};

/** The user's hooks have no business with the gate's refs, and pre-push would fire itself. */
export const NO_HOOKS = 'core.hooksPath=/dev/null';

/** A monitor can miss a change, and asking one starts a daemon in each worktree. */
const NO_MONITOR = 'core.fsmonitor=false';

/**
 * What git needs in order to start in a bare repository, which it refuses by default from 3.0 on. `--git-dir` would
 * do too, but it also skips the check of who owns the repository.
 */
export function settingsToEnter(where: Where): string[] {
  return 'root' in where && where.root === where.gitDir ? ['safe.bareRepository=all'] : [];
}

/** Runs local plumbing and leaves the exit code to the caller. */
export function tryGit(where: Where, args: string[], options: GitOptions = {}): Promise<ExecResult> {
  const location = 'root' in where ? ['-C', where.root] : ['--git-dir', where.commonDir];
  const settings = [NO_MONITOR, ...settingsToEnter(where), ...(options.config ?? [])].flatMap((setting) => [
    '-c',
    setting,
  ]);
  // The current directory may have been deleted.
  return exec('git', [...location, ...settings, ...args], {
    ...options,
    cwd: '/',
    env: { ...childEnvironment(), ...PLUMBING, ...options.env },
  });
}

export function gitFailure(args: string[], { code, stderr }: ExecResult): Error {
  const lines = stderr.trim().split('\n');
  const cause = lines.find((line) => /^(fatal|error): /.test(line))?.replace(/^\w+: /, '') ?? lines[0];
  return new Error(`git ${args[0]} failed: ${cause || `exit code ${code}`}`);
}

export async function gitBytes(where: Where, args: string[], options?: GitOptions): Promise<Buffer> {
  const result = await tryGit(where, args, options);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout;
}

/** Standard output without its last line break. */
export async function git(where: Where, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(where, args, options)).toString().replace(/\n$/, '');
}

/** The object id that `name` stands for, if any. */
export async function resolveName(where: Where, name: string): Promise<string | undefined> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', name];
  const result = await tryGit(where, args);
  if (result.code > 1) throw gitFailure(args, result);
  return result.stdout.toString().trim() || undefined;
}

export async function countCommits(where: Where, revisions: string[]): Promise<number> {
  return Number(await git(where, ['rev-list', '--count', ...revisions, '--']));
}
