import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Adapter } from '../agents/adapter.ts';
import { MAX_PAYLOAD_BYTES } from '../agents/handle.ts';
import { LAUNCHER, type Scope } from '../agents/setup.ts';
import { linkedWorktrees, topOf } from '../git/repo.ts';
import { isWithin, readText } from '../host/files.ts';
import { cliPath } from '../host/self.ts';
import { shellWord } from '../host/text.ts';
import { KEPT_BYTES, MAX_DEFERRED } from '../store/deferred-events.ts';
import { pathOf, STORE_VERSION } from '../store/layout.ts';
import template from './launcher.sh';

/**
 * The one file that knows where Node and the gate are. Its presence is what makes a repository set up. It lies outside
 * the private directory, which may be deleted at any time.
 */
export function launcherPath(commonDir: string): string {
  return pathOf(commonDir, 'launcher');
}

/** A worktree's own copy of the gate goes when that worktree does, so the same version in the main checkout comes first. */
function lastingCli(commonDir: string): string {
  const cli = cliPath();
  const worktree = linkedWorktrees(commonDir).find(({ root }) => isWithin(cli, root));
  const twin = worktree && join(topOf(commonDir).root, relative(worktree.root, cli));
  const manifestOf = (path: string): string | undefined => readText(join(path, '../../package.json'));
  return twin && existsSync(twin) && manifestOf(twin) === manifestOf(cli) ? twin : cli;
}

export function launcherScript(commonDir: string): string {
  const values: Record<string, string> = {
    NODE: shellWord(process.execPath),
    CLI: shellWord(lastingCli(commonDir)),
    VERSION: String(STORE_VERSION),
    KEPT_BYTES: String(KEPT_BYTES),
    MAX_DEFERRED: String(MAX_DEFERRED),
    PAYLOAD_LIMIT: String(MAX_PAYLOAD_BYTES + 1),
  };
  return template.replace(/@(\w+)@/g, (_, name: string) => values[name] ?? '');
}

/**
 * The shell command for one of an agent's hooks. It holds no path, so it is the same in every clone and after every
 * upgrade, and it always exits 0. A change to it makes Codex ask for trust again.
 */
export function hookCommand(adapter: Adapter, event: string, scope: Scope = 'local'): string {
  const { name, events, launchVariable, usesOwnShell } = adapter;
  // A project's hooks serve a teammate who has the tool and never ran init. The user's own act only where init ran.
  const withoutLauncher = `${scope === 'user' ? '' : `git-gate hook ${name} ${event} || `}cat >/dev/null`;
  const script = [
    'exec 2>/dev/null',
    'trap "exit 0" EXIT',
    ...(launchVariable ? [`cd "\${${launchVariable}:-.}" || exit 0`] : []),
    'g=.git',
    // At the top of a worktree the common directory is found without starting git.
    '[ -f .git ] && read -r _ g <.git && [ -f "$g/commondir" ] && g=${g%/*/*}',
    // A bare repository can be committed inside another, launcher and all.
    '[ -d "$g/objects" ] || g=$(git -c safe.bareRepository=explicit rev-parse --git-common-dir)',
    // Reading it into this shell spares a second one, which is a fifth of the time of a hook that waits.
    `if [ -O "$g/${LAUNCHER}" ]; then set -- ${name} ${event} ${events[event]} "$g"; . "$g/${LAUNCHER}"; else ${withoutLauncher}; fi`,
  ].join('; ');
  return usesOwnShell ? `exec /bin/sh -c '${script}'` : script;
}
