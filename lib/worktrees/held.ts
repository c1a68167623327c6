import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Attendance } from '../evidence/presence.ts';
import { isMainOfBare } from '../git/head.ts';
import { isVisible, type LinkedWorktree, type Repo } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { isWithin, readText } from '../host/files.ts';
import { platform } from '../host/processes.ts';
import { plain, quoted, shellWord } from '../host/text.ts';
import { needsHuman } from '../store/retention.ts';
import { sessionsIn } from './idle.ts';

// A held worktree is never stale, however old. These are the holds that show from outside; `examine` finds the rest.

export interface Hold {
  reason: string;
  /** It awaits a review, which is over once its work has landed. */
  untilLanded?: boolean;
}

export type HoldFinder = (worktree: LinkedWorktree) => Promise<Hold | undefined>;

/** Agents lock the worktrees that they make, and put their pid in the reason. */
async function lockReason({ root }: Repo, text: string): Promise<string> {
  const pid = Number(/\bpid[ :=]*(\d{1,9})\b/i.exec(text)?.[1]);
  if (pid && (await platform.list([pid])).length === 0) {
    const unlock = `git worktree unlock ${shellWord(plain(root, 1000))}`;
    return `locked by pid ${pid}, which is no longer running here (${quoted(text)}); \`${unlock}\` releases it`;
  }
  return text ? `locked: ${quoted(text)}` : 'locked';
}

/** `all` is every linked worktree of the clone. What is the same for each of them is looked up once. */
export function holdFinder({ store, presences }: Attendance, current: Repo, all: LinkedWorktree[]): HoldFinder {
  const directories = once(async () => [
    ...(await platform.directories((await platform.list()).map(({ pid }) => pid))),
  ]);
  const mounts = once(platform.mountPoints);
  const enclosing = once(() => {
    const paths = new Set<string>();
    for (const { root } of all) for (let at = dirname(root); !paths.has(at); at = dirname(at)) paths.add(at);
    return paths;
  });

  return async (worktree) => {
    if (!isVisible(worktree)) return { reason: 'not visible from here' };
    if (worktree.gitDir === current.gitDir) return { reason: 'the current worktree' };
    if (await isMainOfBare(worktree)) return { reason: 'the main worktree of a bare repository' };
    const lock = join(worktree.gitDir, 'locked');
    if (existsSync(lock)) return { reason: await lockReason(worktree, readText(lock)?.trim() ?? '') };
    const sessions = sessionsIn(store, presences, worktree);
    if (presences.some(({ session, finished }) => !finished && sessions.includes(session)))
      return { reason: 'a session is open in it' };
    const waiting = sessions.filter(needsHuman);
    const asking = waiting.find(({ state }) => state !== 'awaiting');
    if (asking)
      return {
        reason: `its session is asking for a human; \`git gate declare close --session ${asking.id}\` settles it`,
      };
    if (enclosing().has(worktree.root)) return { reason: 'it holds another worktree' };
    const root = realpathSync.native(worktree.root);
    const mount = mounts().find((path) => isWithin(path, root));
    if (mount) return { reason: `a file system is mounted in it: ${quoted(mount)}` };
    const occupant = (await directories()).find(([, directory]) => isWithin(directory, root));
    if (occupant) return { reason: `process ${occupant[0]} is running in it` };
    return waiting.length > 0 ? { reason: 'its session is awaiting review', untilLanded: true } : undefined;
  };
}
