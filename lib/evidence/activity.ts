import { MINUTE } from '../host/units.ts';
import type { Activity, Mark } from '../store/schemas.ts';

// What a session was doing at each moment, worked out from its hooks. Everything here is pure.

/** One hook, or one thing that became known about a session, dated by the clock that stamps files. */
export interface Sighting {
  /** A kind of hook. `gap` says that hooks may have gone unrecorded, and `death` that no more will come. */
  kind: string;
  at: number;
  /** Tool: the tops of the other worktrees that it names, the files that it edits, and whether it starts a job. */
  in?: string[];
  edited?: string[];
  startsJob?: boolean;
  containers?: Mark['containers'];
  /** Stop: a task goes on in the background. */
  hasTasks?: boolean;
  /** Prompt and stop: what the person and the model said. */
  prompt?: string;
  answer?: string;
}

const MAX_MARKS = 400;
const MAX_EDITED = 500;
/** Agents end a tool call after about this long. */
const LONGEST_CALL = 10 * MINUTE;

export const showsCalls = ({ marks }: Activity): boolean => marks.some(({ doing }) => doing === 'call');

const union = (a: string[] = [], b: string[] = []): string[] | undefined =>
  a.length + b.length > 0 ? [...new Set([...a, ...b])] : undefined;

const likelier = (...uses: Mark['containers'][]): Mark['containers'] =>
  uses.includes('surely') ? 'surely' : uses.find(Boolean);

/** The first mark, with what the other one's tool call reached. */
const together = (mark: Mark, other: Mark): Mark => ({
  ...mark,
  in: union(mark.in, other.in),
  containers: likelier(mark.containers, other.containers),
});

/** Forgets the shortest pauses, so that the work on both sides of each becomes one span. */
export function shortened(marks: Mark[], limit: number): Mark[] {
  const lengthOf = (index: number): number => (marks[index + 1]?.at ?? Infinity) - (marks[index]?.at ?? 0);
  const isPause = (index: number): boolean =>
    marks[index - 1]?.doing === marks[index + 1]?.doing && marks[index]?.doing !== 'call';
  const pauses = [...marks.keys()].filter((index) => index > 0 && isPause(index) && marks[index - 1]?.doing !== 'idle');
  const forgotten = new Set(
    pauses.sort((a, b) => lengthOf(a) - lengthOf(b)).slice(0, Math.max(0, marks.length - limit)),
  );
  const kept: Mark[] = [];
  for (const mark of marks.filter((_, index) => !forgotten.has(index))) {
    const last = kept.at(-1);
    if (last?.doing === mark.doing) kept[kept.length - 1] = together(last, mark);
    else kept.push(mark);
  }
  return kept;
}

function marked(activity: Activity, next: Mark): Activity {
  const last = activity.marks.at(-1);
  // Hooks that race arrive a moment out of order. A larger step back is a clock that was reset.
  const isReset = last !== undefined && next.at < last.at - MINUTE;
  const earlier = isReset ? activity.marks.filter(({ at }) => at < next.at) : activity.marks;
  const marks = [...earlier, { ...next, at: Math.max(next.at, earlier.at(-1)?.at ?? 0) }];
  return { ...activity, marks: marks.length > MAX_MARKS ? shortened(marks, (3 * MAX_MARKS) / 4) : marks };
}

/** Changes what the session is taken to have been doing since its last hook. */
function revised(activity: Activity, doing: Mark['doing']): Activity {
  const last = activity.marks.at(-1);
  return last && last.doing !== 'call' ? { ...activity, marks: activity.marks.with(-1, { ...last, doing }) } : activity;
}

export function advance(activity: Activity, sighting: Sighting): Activity {
  const { kind, at } = sighting;
  const { calls = 0, inTurn, hasJob, marks } = activity;
  const last = marks.at(-1);
  switch (kind) {
    case 'prompt':
      return marked({ ...activity, inTurn: true, calls: 0 }, { at, doing: hasJob ? 'job' : 'turn' });
    case 'tool': {
      const edited = union(activity.edited, sighting.edited)?.slice(-MAX_EDITED);
      const next = { ...activity, calls: calls + 1, hasJob: hasJob || sighting.startsJob, edited };
      const call: Mark = { at, doing: 'call', in: union(sighting.in), containers: sighting.containers };
      return marked(next, calls > 0 && last ? together(call, last) : call);
    }
    case 'result': {
      if (calls > 1) return { ...activity, calls: calls - 1 };
      // With no call under way, the hook that began this one was missed.
      const over = { ...revised(activity, 'call'), calls: 0 };
      return marked(over, { at, doing: hasJob ? 'job' : inTurn ? 'turn' : 'idle' });
    }
    case 'stop':
    case 'interrupt':
    case 'error':
    case 'end': {
      const over = { ...activity, inTurn: undefined, calls: undefined, hasJob: undefined };
      return marked(over, { at, doing: sighting.hasTasks ? 'job' : 'idle' });
    }
    case 'gap':
      return revised(activity, 'unknown');
    case 'death':
      // Nobody knows when it died, and a call does not last until somebody looks.
      if (last?.doing === 'call' && at > last.at + LONGEST_CALL)
        return marked(marked(activity, { ...last, at: last.at + LONGEST_CALL, doing: 'unknown' }), {
          at,
          doing: 'idle',
        });
      // Between two calls nothing runs, unless the hook for one more call was lost with the session.
      return last?.doing === 'turn' && showsCalls(activity)
        ? marked(revised(activity, 'unknown'), { at: Math.min(at, last.at + LONGEST_CALL), doing: 'idle' })
        : marked(activity, { at, doing: 'idle' });
    default:
      return activity;
  }
}

export interface Work extends Omit<Mark, 'doing'> {
  unsure: boolean;
  /** It has hooks and has made no tool call. If it makes one yet, this span will have been mere thinking. */
  mayBeThinking?: boolean;
}

/** The span of work that holds this time, if the session may have been working then. */
export function workAt(activity: Activity, time: number, hasCalls = showsCalls(activity)): Work | undefined {
  const { marks, leftRunning } = activity;
  // File times are coarse, so a span includes both of its ends.
  const holding = marks.filter(({ at }, index) => at <= time && time <= (marks[index + 1]?.at ?? Infinity));
  const sure = holding.findLast(({ doing }) => doing === 'call' || (doing === 'turn' && !hasCalls));
  const mark = sure ?? holding.findLast(({ doing }) => doing === 'job' || doing === 'unknown');
  const mayBeThinking = sure?.doing === 'turn' && (activity.inTurn || marks.some(({ doing }) => doing === 'idle'));
  if (mark) return { at: mark.at, in: mark.in, containers: mark.containers, unsure: !sure, mayBeThinking };
  const isJobRunning = leftRunning && leftRunning.from <= time && time <= (leftRunning.to ?? Infinity);
  return isJobRunning ? { at: leftRunning.from, unsure: true } : undefined;
}

/** Whether it may have been working at any moment of this span. For times that are known only to the second. */
export function workedDuring(activity: Activity, from: number, to: number): boolean {
  const moments = [from, ...activity.marks.flatMap(({ at }) => (at > from && at <= to ? at : []))];
  return moments.some((time) => workAt(activity, time));
}
