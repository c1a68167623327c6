import { isDebt, type Leftover } from '../../evidence/whose-process.ts';
import { type Space, spaceMeter, totalOf, type Written } from '../../evidence/whose-space.ts';
import { isWithin } from '../../host/files.ts';
import { ownLineage, platform } from '../../host/processes.ts';
import { counted } from '../../host/text.ts';
import { formatSize } from '../../host/units.ts';
import { readRecord } from '../../store/records.ts';
import type { Check } from '../check.ts';
import { isKnownClear } from '../known-clear.ts';

const DEFAULT_LIMIT = 512 * 1024 * 1024;
/** A place with less than this share of the total is counted and not named. */
const WORTH_NAMING = 0.01;

/** An ack of a server's files outlasts a few more lines in its log. */
const SLACK = 1.01;

/** Leaves out the places to which only someone else is writing, such as a person or a session of another clone. */
async function withoutInUse(spaces: Space[], leftovers: Leftover[]): Promise<Space[]> {
  const [procs, own] = await Promise.all([platform.list(), ownLineage()]);
  const writes = await platform.writtenPaths(procs.map(({ pid }) => pid).filter((pid) => !own.has(pid)));
  return spaces.filter(({ path }) => {
    const writers = writes.filter(([, file]) => isWithin(file, path)).map(([pid]) => pid);
    return writers.length === 0 || leftovers.some(({ proc }) => writers.includes(proc.pid));
  });
}

const describe = ({ path, bytes, files }: Space): string =>
  `${formatSize(bytes)}${files > 1 ? `, ${counted(files, 'file')}` : ''}: ${path}`;

export const disk: Check = {
  async run(context, { maxSize = DEFAULT_LIMIT, timeout }) {
    const { store, worktree, presences, answersFor } = context;
    const answered = presences.filter(answersFor);
    const meter = spaceMeter(context, await context.timeline(), Date.now() + timeout / 2);
    // The processes check says so when they cannot be seen.
    const leftovers = answered.some(({ finished }) => finished) ? await context.leftovers().catch(() => []) : [];
    const kept: Written[] = [];
    const debt = new Map<string, Space>();
    for (const { session, finished } of answered) {
      const before = [...new Set([worktree.id, session.worktree.id])]
        .flatMap((id) => readRecord(store, 'marker', id)?.written ?? [])
        .filter((file) => file.session === session.id);
      // It has been resumed, and answers for these again when it ends.
      if (!finished) kept.push(...before);
      if (!finished) continue;
      const pids = leftovers
        .filter((left) => left.session.id === session.id && isDebt(left))
        .map(({ proc }) => proc.pid);
      if (pids.length + before.length === 0 && isKnownClear(context, 'disk', session)) continue;
      const written = await meter.stillWritten(session, pids, before);
      const all = await meter.spaceOf(session, written, maxSize);
      const spaces = totalOf(all) > maxSize ? await withoutInUse(all, leftovers) : all;
      const isLarge = totalOf(spaces) > maxSize;
      if (isLarge || pids.length > 0) kept.push(...written);
      if (!isLarge) continue;
      context.owedBy(session.id);
      for (const space of spaces) debt.set(space.path, space);
    }
    context.remember(kept);
    if (debt.size === 0) return {};

    const bytes = totalOf([...debt.values()]);
    const named = [...debt.values()]
      .sort((a, b) => b.bytes - a.bytes)
      .filter((space, index) => index === 0 || space.bytes >= bytes * WORTH_NAMING);
    return {
      finding: {
        count: named.length,
        bytes,
        maxBytes: bytes * SLACK,
        summary: `${formatSize(bytes)} of files that a session wrote (limit ${formatSize(maxSize)})`,
        items: named.map(describe),
        remedy:
          'The gate deletes none of it. Ask the user before deleting any. If they want it kept: `git gate ack disk -m WHY`.',
      },
    };
  },
};
