import { readdirSync, realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { childEnvironment } from '../git/run.ts';
import { exec } from '../host/exec.ts';
import { statOf } from '../host/tree.ts';
import { MINUTE } from '../host/units.ts';
import type { Session } from '../store/schemas.ts';

// Where a session's temporary files lie. A temp directory is shared, so what cannot be read there is someone else's.

export interface TempEntry {
  path: string;
  stats: Stats;
}

/** From this many entries on, `find` dates them quicker than Node does, and beside the other checks. */
const MANY = 1000;

export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Agents write to /tmp by name, whatever TMPDIR says. */
export function tempDirectories({ tmp }: Session): string[] {
  return [...new Set([tmp || '/tmp', '/tmp'].flatMap((path) => ifReadable(() => realpathSync.native(path)) ?? []))];
}

const pathsIn = (directory: string): string[] =>
  (ifReadable(() => readdirSync(directory)) ?? []).map((name) => `${directory}/${name}`);

async function changedIn(directory: string, since: number): Promise<string[]> {
  // The real clock, which is the one that stamps files.
  const minutes = Math.ceil((performance.timeOrigin + performance.now() - since) / MINUTE) + 1;
  const args = [directory, '-mindepth', '1', '-maxdepth', '1', '-cmin', `-${Math.max(minutes, 1)}`, '-print0'];
  const { stdout } = await exec('find', args, { cwd: '/', env: childEnvironment() });
  return stdout.toString().split('\0').filter(Boolean);
}

/** The entries of a temp directory that have changed since that time. */
export async function tempEntriesSince(directory: string, since: number): Promise<TempEntry[]> {
  if ((statOf(directory, '')?.mtimeMs ?? 0) < since) return [];
  const all = pathsIn(directory);
  const paths = all.length < MANY ? all : await changedIn(directory, since).catch(() => all);
  return paths.flatMap((path) => {
    const stats = ifReadable(() => statOf(path, ''));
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
  const home = transcript ? join(transcript, '../../..') : join(homedir(), '.claude');
  return [...projects.map((project) => join(project, id)), join(home, 'debug', `${id}.txt`)];
}
