import { currentPresences, requireFullView } from '../evidence/presence.ts';
import { findLeftovers, type Leftover } from '../evidence/whose-process.ts';
import { sleep } from '../host/async.ts';
import { codeOf, messageOf } from '../host/errors.ts';
import { type ProcessRef, refOf } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { platform } from '../host/processes.ts';
import { SECOND } from '../host/units.ts';
import type { Store } from '../store/records.ts';

export interface Cleaned {
  ended: Proc[];
  /** Not ours to signal, stuck in the kernel, or of a session that was resumed meanwhile. */
  survivors: Proc[];
}

const POLL = 50;
const KILL_PATIENCE = 5 * SECOND;
const MAX_FREEZES = 20;

const keyOf = ({ pid, start }: Proc): string => `${pid} ${start}`;

const isProved = ({ tie }: Leftover): boolean => tie === 'proved';

export async function planClean(store: Store): Promise<Leftover[]> {
  const presences = await currentPresences(store);
  await requireFullView(presences).catch((error) => {
    throw new Error(`${messageOf(error)}. Run \`git gate clean\` outside it.`);
  });
  return (await findLeftovers(presences)).filter(({ tie }) => tie !== 'attached');
}

/** Those whose pid is still their own. */
async function stillRunning(procs: Proc[]): Promise<Proc[]> {
  const running = new Set((await platform.list(procs.map(({ pid }) => pid))).map(keyOf));
  return procs.filter((proc) => running.has(keyOf(proc)));
}

/** The processes that a plan proved, and whatever their sessions' processes have started since. */
class Quarry {
  readonly seen = new Map<string, Proc>();
  private readonly refs = new Map<string, ProcessRef[]>();
  /** Those seen, and whatever adopts their orphans. */
  private readonly parents = new Set([1]);
  private readonly forbidden = new Set<string>();

  constructor(
    private readonly store: Store,
    plan: Leftover[],
  ) {
    for (const leftover of plan.filter(isProved)) this.note(leftover);
  }

  private note({ proc, session }: Leftover): void {
    this.seen.set(keyOf(proc), proc);
    this.refs.set(session.id, [...(this.refs.get(session.id) ?? []), refOf(proc)]);
    this.parents.add(proc.pid).add(proc.ppid);
  }

  /** Proved afresh, since a session can be resumed. Those already proved count as recorded: a parent may go first. */
  async remaining(): Promise<Proc[]> {
    const presences = (await currentPresences(this.store)).map(({ session, ...presence }) => ({
      ...presence,
      session: { ...session, spawned: [...session.spawned, ...(this.refs.get(session.id) ?? [])] },
    }));
    const proved = (await findLeftovers(presences)).filter((left) => isProved(left) && this.refs.has(left.session.id));
    // A newcomer with another parent is no offspring of theirs: the hook that resumes a session carries its tag too.
    for (const leftover of proved.toSorted((a, b) => a.proc.start - b.proc.start))
      if (!this.seen.has(keyOf(leftover.proc)) && this.parents.has(leftover.proc.ppid)) this.note(leftover);
    return proved
      .map(({ proc }) => proc)
      .filter((proc) => this.seen.has(keyOf(proc)) && !this.forbidden.has(keyOf(proc)));
  }

  /** Signals those that are not yet in `sent`, and returns how many that was. */
  async send(procs: Proc[], signals: NodeJS.Signals[], sent = new Map<string, Proc>()): Promise<number> {
    const fresh = procs.filter((proc) => !sent.has(keyOf(proc)));
    for (const proc of fresh) {
      sent.set(keyOf(proc), proc);
      if ((await stillRunning([proc])).length === 0) continue;
      try {
        for (const signal of signals) process.kill(proc.pid, signal);
      } catch (error) {
        if (codeOf(error) !== 'ESRCH') this.forbidden.add(keyOf(proc));
      }
    }
    return fresh.length;
  }
}

/** TERM, a grace period, then KILL. */
export async function endLeftovers(store: Store, plan: Leftover[], grace: number): Promise<Cleaned> {
  const quarry = new Quarry(store, plan);
  let left = await quarry.remaining();

  const asked = new Map<string, Proc>();
  for (const end = Date.now() + grace; left.length > 0; left = await quarry.remaining()) {
    // A child that appears now may be its parent's way of cleaning up, and is left to it.
    const parents = new Set(asked.size > 0 ? left.map(({ pid }) => pid) : []);
    // A stopped process takes no TERM until it runs.
    await quarry.send(
      left.filter(({ ppid }) => !parents.has(ppid)),
      ['SIGTERM', 'SIGCONT'],
      asked,
    );
    if (Date.now() >= end) break;
    await sleep(POLL);
  }

  for (const end = Date.now() + KILL_PATIENCE; left.length > 0 && Date.now() < end; left = await quarry.remaining()) {
    // Frozen first, so that none forks a child between the last look and the KILL.
    const frozen = new Map<string, Proc>();
    try {
      for (let round = 0; round < MAX_FREEZES && (await quarry.send(left, ['SIGSTOP'], frozen)) > 0; round++)
        left = await quarry.remaining();
      await quarry.send(left, ['SIGKILL']);
    } finally {
      await quarry.send([...frozen.values()], ['SIGCONT']);
    }
    await sleep(POLL);
  }
  const all = [...quarry.seen.values()];
  const survivors = await stillRunning(all);
  return { ended: all.filter((proc) => !survivors.includes(proc)), survivors };
}
