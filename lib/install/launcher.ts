import { join } from 'node:path';
import type { Adapter } from '../agents/adapter.ts';
import { MAX_PAYLOAD_BYTES } from '../agents/handle.ts';
import { cliPath } from '../host/self.ts';
import { shellWord } from '../host/text.ts';
import template from './launcher.sh';

const LAUNCHER = 'gate-hook';

/**
 * The one file that knows where Node and the gate are. Its presence is what makes a repository set up. It lies outside
 * the private directory, which may be deleted at any time.
 */
export function launcherPath(commonDir: string): string {
  return join(commonDir, LAUNCHER);
}

export function launcherScript(): string {
  const values: Record<string, string> = {
    NODE: shellWord(process.execPath),
    CLI: shellWord(cliPath()),
    PAYLOAD_LIMIT: String(MAX_PAYLOAD_BYTES + 1),
  };
  return template.replace(/@(\w+)@/g, (_, name: string) => values[name] ?? '');
}

/**
 * The POSIX shell command for one of an agent's hooks. It holds no path, so it is the same in every clone and after
 * every upgrade, and it always exits 0.
 */
export function hookCommand(adapter: Adapter, event: string): string {
  return [
    `d=${adapter.launchVariable ? `\${${adapter.launchVariable}:-.}` : '.'}`,
    'g=$d/.git',
    // A bare repository can be committed inside another, launcher and all.
    '[ -d "$g" ] || g=$(git -c safe.bareRepository=explicit -C "$d" rev-parse --path-format=absolute --git-common-dir 2>/dev/null)',
    `[ -O "$g/${LAUNCHER}" ] && /bin/sh "$g/${LAUNCHER}" ${adapter.name} ${event} ${adapter.events[event]} "$d"`,
    'exit 0',
  ].join('; ');
}
