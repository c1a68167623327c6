import { currentPresences } from '../evidence/presence.ts';
import { findLeftovers, type Leftover } from '../evidence/whose-process.ts';
import { sleep } from '../host/async.ts';
import { codeOf } from '../host/errors.ts';
import { type ProcessRef, refOf } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { keyOf, platform, stillRunning } from '../host/processes.ts';
import { SECOND } from '../host/units.ts';
import type { Store } from '../store/records.ts';

export interface Cleaned {
  ended: Proc[];
  /** Not ours to signal, stuck in the kernel, or of a session that was resumed meanwhile. */
  survivors: Proc[];
}

const GRACE = 5 * SECOND;
const POLL = 50;
const KILL_PATIENCE = 5 * SECOND;
const MAX_FREEZES = 20;

/** The processes that were chosen, and whatever they have started since. */
class Quarry {
  readonly seen = new Map<string, Proc>();
  private readonly refs = new Map<string, ProcessRef[]>();
  private readonly pids = new Set<number>();
  /** Whatever adopts the orphans of those seen. */
  private readonly adopters = new Set([1]);
  private readonly forbidden = new Set<string>();

  constructor(
    private readonly store: Store,
    chosen: Leftover[],
    private readonly kept: Leftover[],
  ) {
    for (const leftover of chosen) this.note(leftover);
  }

  private note({ proc, session }: Leftover): void {
    this.seen.set(keyOf(proc), proc);
    this.refs.set(session.id, [...(this.refs.get(session.id) ?? []), refOf(proc)]);
    this.pids.add(proc.pid);
    this.adopters.add(proc.ppid);
  }

  /**
   * A new orphan may come from a process that is kept, so it counts only if its session has none. One with another
   * parent is no offspring of theirs: the hook that resumes a session carries its tag too.
   */
  private isOffspring({ proc, session }: Leftover): boolean {
    if (this.kept.some((other) => keyOf(other.proc) === keyOf(proc))) return false;
    if (this.pids.has(proc.ppid)) return true;
    return this.adopters.has(proc.ppid) && !this.kept.some((other) => other.session.id === session.id);
  }

  /** Proved afresh, since a session can be resumed. Those already proved count as recorded: a parent may go first. */
  async remaining(): Promise<Proc[]> {
    const presences = (await currentPresences(this.store)).map(({ session, ...presence }) => ({
      ...presence,
      session: { ...session, spawned: [...session.spawned, ...(this.refs.get(session.id) ?? [])] },
    }));
    const proved = (await findLeftovers(presences)).filter(
      ({ tie, session }) => (tie === 'proved' || tie === 'agent') && this.refs.has(session.id),
    );
    for (const leftover of proved.toSorted((a, b) => a.proc.start - b.proc.start))
      if (!this.seen.has(keyOf(leftover.proc)) && this.isOffspring(leftover)) this.note(leftover);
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

/** TERM, a grace period, then KILL. `kept` is the other leftovers, which get no signal. */
export async function endLeftovers(
  store: Store,
  chosen: Leftover[],
  kept: Leftover[],
  grace = GRACE,
): Promise<Cleaned> {
  if (chosen.length === 0) return { ended: [], survivors: [] };
  // Each look must be a new one from here on, even in a hook.
  platform.holdSnapshot?.(false);
  const quarry = new Quarry(store, chosen, kept);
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
