import { join } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { readText } from '../host/files.ts';
import { livenessOf } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { findProcess, platform } from '../host/processes.ts';
import { plain, quoted, shellWord } from '../host/text.ts';

/** What Claude Code writes for `--worktree` and for a subagent's worktree. On Linux, the start is in clock ticks. */
const AGENT_LOCK = /^claude (?:agent|session) .+ \(pid (\d{1,9})(?: start (?:(\d+)|.+))?\)$/;

/** The reason that `git worktree lock` was given, which may be empty. Nothing if the worktree is not locked. */
export const readLock = ({ gitDir }: Pick<Repo, 'gitDir'>): string | undefined => readText(join(gitDir, 'locked'));

async function isLeftByDeadAgent(text: string, processes: () => Promise<Proc[]>): Promise<boolean> {
  const [, id, ticks] = AGENT_LOCK.exec(text) ?? [];
  if (!id) return false;
  const [pid, start] = [Number(id), process.platform === 'linux' ? Number(ticks) : Number.NaN];
  // With no start to compare, whatever has that pid may be the agent.
  if (Number.isNaN(start) && (await findProcess(pid))) return false;
  const all = await processes();
  // An agent in a container has another pid here, and the same start.
  if (all.some((proc) => proc.start === start)) return false;
  // One that began before this container did may be running outside it.
  if (platform.isContained() && !all.some((proc) => proc.pid === 1 && proc.start <= start)) return false;
  return (await livenessOf({ pid, start, ...platform.space() })) === 'gone';
}

/** Why the worktree's lock holds it. A lock that an agent put there counts for nothing once that agent is dead. */
export async function lockReason(worktree: Repo, processes: () => Promise<Proc[]>): Promise<string | undefined> {
  const text = readLock(worktree)?.trim();
  if (text === undefined || (await isLeftByDeadAgent(text, processes))) return undefined;
  const pid = Number(/\bpid[ :=]*(\d{1,9})\b/i.exec(text)?.[1]);
  const unlock = `\`git worktree unlock ${shellWord(plain(worktree.root, 1000))}\` releases it`;
  if (pid && !(await findProcess(pid)))
    return `locked by pid ${pid}, which is not running here (${quoted(text)}); if it has ended, ${unlock}`;
  // A lock that gives a reason is somebody's word that it must stay.
  return text ? `locked: ${quoted(text)}` : `locked with no reason given; ${unlock}`;
}
