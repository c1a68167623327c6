import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { git } from '../../git/run.ts';
import { ifPresent, listNames, readText } from '../../host/files.ts';
import { digest } from '../../host/hash.ts';
import chain from './chain.sh';

// Where each git hook can go, given what else manages this repository's hooks.

export const GIT_HOOKS = ['pre-push', 'post-checkout'] as const;
export type GitHook = (typeof GIT_HOOKS)[number];

/** Holds the gate's own scripts, which the chain in `hooks` or a hook manager calls. */
export const SCRIPTS = 'gate-git-hooks';
/** Beside `hooks` and not in it, so that a hook which is moved there keeps its name and its depth. */
export const BEFORE = 'hooks-before-gate';

/** A file that the gate may take, or one that its owner would overwrite and that the user must add a line to. */
export type Slot = { path: string } | { instruction: string; added: boolean };

const checksumLine = (body: string): string => `# git gate checksum ${digest('sha1', body)}\n`;

export function chainScript(hook: GitHook): string {
  const body = chain.replace('@NAME@', hook);
  return body + checksumLine(body);
}

/** Whether the file is a chain, from any version, and whether someone has changed it since. */
export function chainState(path: string): 'ours' | 'edited' | undefined {
  const text = readText(path) ?? '';
  const at = text.lastIndexOf('# git gate checksum ');
  if (at < 0) return undefined;
  return text.slice(at) === checksumLine(text.slice(0, at)) ? 'ours' : 'edited';
}

/** True for a link that leads nowhere, too. */
export function isThere(path: string): boolean {
  return ifPresent(() => lstatSync(path)) !== undefined;
}

/** Does nothing for a teammate who lacks the gate, and holds under `sh -e`. */
function callLine(hook: GitHook, args: string): string {
  return `h="$(git rev-parse --git-common-dir)/${SCRIPTS}/${hook}"; [ ! -f "$h" ] || sh "$h" ${args}`;
}

const calls = (file: string, hook: GitHook): boolean => readText(file)?.includes(`${SCRIPTS}/${hook}`) ?? false;

function scriptSlot(hook: GitHook, file: string): Slot {
  const where = existsSync(file) ? `add this line to ${file}` : `make ${file} an executable sh script with this line`;
  return { instruction: `For the ${hook} hook, ${where}:\n  ${callLine(hook, '"$@"')}`, added: calls(file, hook) };
}

/** The first is a file in a linked worktree, and the second in the main one. */
const ANY_FILE = 'echo .git; echo .git/HEAD';

function lefthookSlot({ root }: Repo, hook: GitHook): Slot {
  const configs = [root, join(root, '.config')].flatMap((directory) =>
    listNames(directory).flatMap((name) => (/^\.?lefthook(-local)?\.\w+$/.test(name) ? join(directory, name) : [])),
  );
  // lefthook skips a pre-push command when the push changes no files, unless the command has files of its own.
  const command =
    hook === 'pre-push'
      ? [`files: ${ANY_FILE}`, `run: '${callLine(hook, '{1}')} # {files}'`, 'use_stdin: true']
      : [`run: '${callLine(hook, '{1} {2} {3}')}'`];
  const lines = [`${hook}:`, '  commands:', '    git-gate:', ...command.map((line) => `      ${line}`)];
  const calling = configs.filter((file) => calls(file, hook));
  const where = calling[0]
    ? `In ${calling[0]}, replace the git-gate command with this`
    : 'Add this to lefthook-local.yml';
  return {
    instruction: [`lefthook owns the ${hook} hook. ${where}:`, ...lines.map((line) => `  ${line}`)].join('\n'),
    added: calling.some((file) => hook !== 'pre-push' || readText(file)?.includes(ANY_FILE)),
  };
}

/** One script that serves several hooks through links would take the others with it when it moved. */
function isLinkedTo(directory: string, hook: GitHook): boolean {
  return listNames(directory).some((name) => {
    const path = join(directory, name);
    const target = lstatSync(path).isSymbolicLink() && resolve(directory, readlinkSync(path));
    return (name === hook ? GIT_HOOKS : [hook]).some((other) => target === join(directory, other));
  });
}

export async function slotFor(repo: Repo, hook: GitHook): Promise<Slot> {
  const active = await git(repo, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  const directory = join(realpathSync(repo.commonDir), 'hooks');
  // Whether by core.hooksPath or by a link, another directory is tracked or shared with other repositories.
  const isOwn = (ifPresent(() => realpathSync(active)) ?? active) === directory;
  const path = join(isOwn ? directory : active, hook);
  const text = (isOwn && readText(path)) || '';
  if (text.includes('call_lefthook')) return lefthookSlot(repo, hook);
  // husky generates the directory `_`, and runs the scripts beside it.
  if (!isOwn) return scriptSlot(hook, basename(active) === '_' ? join(dirname(active), hook) : path);
  if (calls(path, hook) || (!chainState(path) && isLinkedTo(directory, hook))) return scriptSlot(hook, path);
  // pre-commit runs this file itself, and fails if it finds that it is being run from there.
  if (text.includes('File generated by pre-commit')) {
    const legacy = `${path}.legacy`;
    return isThere(legacy) && !chainState(legacy) ? scriptSlot(hook, legacy) : { path: legacy };
  }
  // A moved hook reaches its neighbours through links, which `find` would pass over in silence.
  const searches =
    /\bfind\b.*(-type|\.d\b)/.test(text) &&
    readdirSync(directory, { withFileTypes: true }).some((entry) => entry.isDirectory());
  return searches ? scriptSlot(hook, path) : { path };
}
