import { readdirSync, realpathSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { childEnvironment } from '../git/run.ts';
import { os } from '../host/built-ins.ts';
import { attempt } from '../host/errors.ts';
import { exec } from '../host/exec.ts';
import { statOf } from '../host/tree.ts';
import { SECOND } from '../host/units.ts';
import type { Session } from '../store/schemas.ts';

// Where a session's temporary files lie. A temp directory is shared, so what cannot be read there is someone else's.

export interface TempEntry {
  path: string;
  stats: Stats;
}

/** A directory of this size has about 1,000 entries. From there on `find` dates them quicker than Node does. */
const CROWDED = 32 * 1024;

/** Agents write to /tmp by name, whatever TMPDIR says. */
export function tempDirectories({ tmp }: Session): string[] {
  return [...new Set([tmp || '/tmp', '/tmp'].flatMap((path) => attempt(() => realpathSync.native(path)) ?? []))];
}

const pathsIn = (directory: string): string[] =>
  (attempt(() => readdirSync(directory)) ?? []).map((name) => `${directory}/${name}`);

/** Nothing, if `find` fails: busybox's knows no dates. */
async function changedIn(directory: string, since: number): Promise<string[] | undefined> {
  // GNU's and Apple's both read this form.
  const date = `${new Date(since - SECOND).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
  const args = [directory, '-mindepth', '1', '-maxdepth', '1', '-newerct', date, '-print0'];
  const found = await exec('find', args, { cwd: '/', env: childEnvironment() }).catch(() => undefined);
  return found?.code === 0 ? found.stdout.toString().split('\0').filter(Boolean) : undefined;
}

/** The entries of a temp directory that have changed since that time. */
export async function tempEntriesSince(directory: string, since: number): Promise<TempEntry[]> {
  const { mtimeMs = 0, size = 0 } = statOf(directory, '') ?? {};
  if (mtimeMs < since) return [];
  const paths = (size >= CROWDED && (await changedIn(directory, since))) || pathsIn(directory);
  return paths.flatMap((path) => {
    const stats = attempt(() => statOf(path, ''));
    return stats && stats.ctimeMs >= since ? { path, stats } : [];
  });
}

/** Claude Code keeps the temporary files of all its sessions in one folder. */
export const isAgentsFolder = (path: string): boolean => /^claude(-\d+)?$/.test(basename(path));

/** Where the agent itself keeps temporary files and logs under the session's id. They need not exist. */
export function agentsOwnPaths(session: Session): string[] {
  const { agent, id, conversation: { transcript } = {} } = session;
  if (agent === 'gemini') return transcript ? [join(transcript, '../../tool-outputs', `session-${id}`)] : [];
  if (agent !== 'claude') return [];
  const folders = [...tempDirectories(session), process.env.CLAUDE_CODE_TMPDIR || []].flat();
  const projects = folders.flatMap((folder) => pathsIn(join(folder, `claude-${process.getuid?.()}`)));
  const home = transcript ? join(transcript, '../../..') : join(os().homedir(), '.claude');
  return [...projects.map((project) => join(project, id)), join(home, 'debug', `${id}.txt`)];
}
