import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Installed } from '../helpers/installed.js';
import { DAY, dyingAt, HOUR, kill, killed, later, MINUTE } from '../helpers/world.js';
import { agentProcess, DISK_LIMIT, KINDS, PERSONAL_KINDS } from './things.js';

const WORKTREES = 10;
const OPEN_AT_ONCE = 3;
const TRAIL = 25;
/** No hook comes near this on a loaded machine, so one that reaches it hangs. */
const HOOK_TIMEOUT = MINUTE;
/** File times move in ticks of the kernel, and a person does not act within a tick of a hook. */
const TICK = 25;

const chance = (percent) => fc.integer({ min: 1, max: 100 }).map((roll) => roll <= percent);
const sometimes = (percent, arbitrary) =>
  fc.tuple(chance(percent), arbitrary).map(([happens, value]) => (happens ? value : undefined));
/** What befalls one hook: the step at which it gets SIGKILL, or a full disk. */
const mishap = sometimes(12, fc.oneof(fc.integer({ min: 1, max: 40 }), fc.constant('full')));

export function planSessions(seed, count) {
  const plan = fc.record({
    worktree: fc.nat(WORKTREES - 1),
    clears: chance(80),
    commits: chance(50),
    leaves: fc.record(Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, chance(kind === 'file' ? 15 : 7)]))),
    personBefore: sometimes(15, fc.constantFrom(...PERSONAL_KINDS)),
    personAfter: sometimes(15, fc.constantFrom(...PERSONAL_KINDS)),
    declares: fc.constantFrom('merge', 'merge', 'done', 'close', 'ask', undefined),
    spoils: sometimes(15, fc.constantFrom('dirties', 'commits')),
    dies: sometimes(25, fc.constantFrom('at work', 'after its stop')),
    mishaps: fc.record({ SessionStart: mishap, Stop: mishap, SessionEnd: mishap }),
    next: sometimes(30, fc.constantFrom('gc', 'sync', 'sync', 'fetch', 'remote', 'clock')),
    shift: fc.constantFrom(0, HOUR, -HOUR, 2 * DAY, -2 * DAY, 8 * DAY),
  });
  return fc.sample(plan, { seed, numRuns: count, unbiased: true });
}

/** One clone, its sessions, and a model of what they have left. */
export class Lane {
  /** What sessions and the person have left: `{ kind, name, repo, owner, remove }`. The person's have no owner. */
  things = [];
  open = [];
  recorded = [];
  /** What happened, in order, to explain a fault. */
  trail = [];
  shift = 0;
  serial = 0;

  constructor(world, remote, engine, name, tally) {
    Object.assign(this, { world, remote, engine, name, tally, disk: world.path(name), tmp: world.path(`${name}-tmp`) });
    for (const directory of [this.disk, this.tmp]) mkdirSync(directory);
    const { code, stderr } = world.run('mount', ['-t', 'tmpfs', '-o', 'size=96m', 'tmpfs', this.disk]);
    if (code !== 0) throw new Error(stderr);
    this.main = world.clone(remote, `${name}/main`);
    this.main.gate('init', '--agent', 'claude', '--govern');
    this.main.git('config', 'gate.publish', 'always');
    // A clock that jumps ahead makes every worktree look idle, which is true but not modelled.
    this.main.git('config', 'gate.worktrees.maxAge', '20d');
    this.main.git('config', 'gate.disk.maxSize', DISK_LIMIT);
    this.worktrees = Array.from({ length: WORKTREES }, (_, index) => this.main.worktree(`${name}/tree-${index}`));
    for (const worktree of this.worktrees) worktree.gate('end');
    this.main.gate('sync');
  }

  /** The last events that could bear on a worktree. */
  trailOf(repo) {
    const events = this.trail.filter((event) => !event.repo || event.repo === repo).slice(-TRAIL);
    return events.map(({ text }) => `\n  ${text}`).join('');
  }

  gate(repo, ...args) {
    return repo.start('git', ['gate', ...args], { env: later(this.shift) }).done;
  }

  /** Fires a hook. Its output is undefined if it was killed. */
  async hook(session, event, fields) {
    const fate = session.plan.mishaps[event];
    const env = typeof fate === 'number' ? dyingAt(fate, later(this.shift)) : later(this.shift);
    const crashLog = this.main.path('.git/gate/launcher.log');
    rmSync(crashLog, { force: true });
    if (fate === 'full') this.world.run('sh', ['-c', 'cat /dev/zero > ballast'], { cwd: this.disk });
    const [file, args, options] = session.hookCall(event, fields, env);
    const child = session.shell.start(file, args, { ...options, detached: true });
    const timer = setTimeout(() => kill(-child.pid), HOOK_TIMEOUT);
    const { code, signal, stdout } = await child.done.finally(() => clearTimeout(timer));
    this.tally.expect('hook that hung', signal === null, `${session.id}: ${event}`);
    rmSync(`${this.disk}/ballast`, { force: true });
    const wasKilled = typeof fate === 'number' && this.world.run('test', ['-e', crashLog]).code === 0;
    const mishap = (wasKilled && `, killed at step ${fate}`) || (fate === 'full' ? ', on a full disk' : '');
    this.trail.push({ repo: mishap ? undefined : session.repo, text: `${session.id}: ${event}${mishap}` });
    if (mishap) this.castDoubt(session);
    if (wasKilled) this.tally.count('hooks killed midway');
    if (fate === 'full') this.tally.count('hooks on a full disk');
    this.tally.expect('hook that failed its agent', signal !== null || code === 0, `${event} exited with ${code}`);
    return wasKilled ? undefined : stdout && JSON.parse(stdout);
  }

  /** The session's timeline has a hole or a job in it, so what the person has in its worktree may be reported as unsure. */
  castDoubt(session) {
    session.isDoubtful = true;
    for (const thing of this.things) if (thing.repo === session.repo) thing.isDoubtful = true;
  }

  isDebt = ({ owner }) => owner !== undefined && !this.open.includes(owner);

  /** What the start said, and what the board shows after it, against the model. */
  async checkBriefing(session, text) {
    const { markers } =
      this.things.length > 0 ? JSON.parse((await this.gate(this.main, 'status', '--json')).stdout) : {};
    const findings = (markers ?? []).flatMap(({ path, own, findings }) =>
      own ? findings.map((found) => ({ ...found, path })) : [],
    );
    for (const thing of this.things) {
      const { kind, name, repo, owner } = thing;
      const mentions = (words) => new RegExp(`\\b${name}\\b`).test(words);
      const finding = findings.find(({ check, items }) => check === KINDS[kind].check && items.some(mentions));
      const detail = `${kind} ${name} of ${owner?.id ?? 'the person'} in ${repo.dir}, found as ${JSON.stringify(finding)}. ${session.id} was told:\n${text}${this.trailOf(repo)}`;
      if (this.isDebt(thing)) {
        // Past what fits in 2 KB the text counts the rest, and processes are put to one session at a time.
        const isExcused = /\d+ more|…/.test(text) || (thing.pid && this.open.some((other) => other.mayKnowOfLeaks));
        // On a full disk a start tells the debt, and cannot put it on the board.
        const isOnBoard = finding !== undefined || session.plan.mishaps.SessionStart === 'full';
        this.tally.expect('debt unseen', isOnBoard && (mentions(text) || isExcused), detail);
        if (finding) this.tally.expect('thing put to the wrong party', finding.path === repo.dir, detail);
      } else {
        const isHedged = thing.isDoubtful && /a person/.test(finding?.summary);
        this.tally.expect('thing put to the wrong party', !finding || isHedged, detail);
      }
    }
    if (this.things.some((thing) => this.isDebt(thing) || thing.isDoubtful)) return;
    this.tally.expect(
      'clean start that speaks',
      text
        .split('\n')
        .every((line) =>
          /^(git gate: (\d+ worktrees? of other clones|the last session on this branch,|make the last command) .*)?$/.test(
            line,
          ),
        ),
      `${session.id} was told:\n${text}${this.trailOf(session.repo)}`,
    );
  }

  async begin(plan) {
    const free = this.worktrees.filter((repo) => !this.open.some((other) => other.repo === repo));
    const repo = free[plan.worktree % free.length];
    // Processes are known by their session's id, so another soak on this machine must not have the same ones.
    const id = `${this.name}-session-${this.serial++}-of-${process.pid}`;
    const options = { id, pid: agentProcess(repo, id), env: { TMPDIR: this.tmp } };
    const session = Object.assign(new Installed(this.main, repo, options), { plan });
    this.tally.count('sessions');
    const reply = await this.hook(session, 'SessionStart', { source: 'startup' });
    const text = reply?.hookSpecificOutput?.additionalContext ?? '';
    if (reply !== undefined) await this.checkBriefing(session, text);
    this.open.push(session);
    this.recorded.push(session.id);
    await this.personActs(session, plan.personBefore);
    const late = await this.hook(session, 'UserPromptSubmit', { prompt: 'Go.' });
    session.mayKnowOfLeaks = reply === undefined || /process|\d+ more/.test(text + JSON.stringify(late));
    if (plan.clears) await this.clear(session);
  }

  /** Clears all debt as the gate says to. The person tidies this worktree too. */
  async clear({ repo }) {
    const running = this.things.filter(({ isRunning }) => isRunning);
    if (running.some(this.isDebt)) {
      const { stdout, stderr } = await this.gate(repo, 'clean', '--yes');
      for (const thing of running) {
        const detail = `${thing.kind} ${thing.name} of ${thing.owner?.id ?? 'the person'}:\n${stdout}${stderr}${this.trailOf(thing.repo)}`;
        if (this.isDebt(thing)) this.tally.expect('leftover that clean spared', !thing.isRunning(), detail);
        else this.tally.expect('thing in use that clean ended', thing.isRunning(), detail);
      }
    }
    const gone = this.things.filter((thing) => this.isDebt(thing) || (!thing.owner && thing.repo === repo));
    for (const thing of gone) await thing.remove();
    this.things = this.things.filter((thing) => !gone.includes(thing));
  }

  async leave(kind, session, owner) {
    const { repo } = session;
    const name = `${owner ? 'left' : 'mine'}-${this.name}-${this.serial++}`;
    const thing = { kind, name, repo, owner, ...(await KINDS[kind].make({ name, session, lane: this })) };
    const hasJob = this.things.some((other) => other.pid && other.repo === repo);
    this.things.push({ ...thing, isDoubtful: session.isDoubtful || hasJob });
    if (thing.pid) this.castDoubt(session);
    this.tally.count(`${owner ? 'left by sessions' : 'made by the person'}: ${kind}`);
    this.trail.push({ repo, text: `${kind} ${thing.name} is made by ${owner?.id ?? 'the person'}` });
  }

  /** Beside a session that is idle. After a hook that was cut short, the gate cannot know that it is. */
  async personActs(session, kind) {
    if (!kind || session.isDoubtful) return false;
    await sleep(TICK);
    await this.leave(kind, session);
    await sleep(TICK);
    return true;
  }

  async finish(session) {
    const { plan, repo } = session;
    const commit = () => repo.commit({ 'work.txt': String(this.serial++) });
    const call = {
      tool_name: 'Bash',
      tool_input: { command: plan.leaves.container ? 'docker compose up -d' : 'work' },
    };
    await this.hook(session, 'PreToolUse', call);
    if (plan.commits) commit();
    for (const kind of Object.keys(KINDS)) if (plan.leaves[kind]) await this.leave(kind, session, session);
    let isSpoilt = plan.spoils === 'commits';
    if (plan.dies !== 'at work') {
      if (plan.declares) {
        const { code } = await this.gate(session.shell, 'declare', plan.declares, '-m', 'note');
        const hasSetAside = plan.leaves.stash || plan.leaves.branch;
        if (plan.declares === 'close' && hasSetAside) this.tally.expect('false close', code !== 0, session.id);
      }
      await this.hook(session, 'PostToolUse', call);
      let blocks = 0;
      while (blocks < 3 && (await this.hook(session, 'Stop', { last_assistant_message: `stop ${blocks}` }))?.decision)
        blocks++;
      this.tally.expect('gate that looped', blocks <= 1, `${session.id} was blocked ${blocks} times`);
      await this.personActs(session, plan.personAfter);
      if (plan.spoils === 'dirties') isSpoilt = await this.personActs(session, 'file');
      if (plan.spoils === 'commits') commit();
    }
    if (plan.dies) this.tally.count('sessions killed');
    else await this.hook(session, 'SessionEnd', { reason: 'other' });
    await killed(session.pid);
    this.trail.push({ repo, text: `${session.id} is over: ${JSON.stringify(plan)}` });
    this.open = this.open.filter((other) => other !== session);

    if (plan.declares === 'merge') {
      const row = JSON.parse((await this.gate(repo, 'status', '--json')).stdout).sessions.find(
        ({ id }) => id === session.id,
      );
      const isDirty = this.things.some((thing) => thing.kind === 'file' && thing.owner && thing.repo === repo);
      const mayBeReady = !isDirty && !isSpoilt && repo.git('rev-list', '--count', 'origin/main..') !== '0';
      this.tally.expect('false ready', !row.ready || mayBeReady, session.id + this.trailOf(repo));
      if (row.ready) this.tally.count('merges shown ready');
    }
  }

  async disturb({ next, shift }) {
    if (next)
      this.tally.count(
        {
          gc: 'runs of git gc',
          sync: 'syncs',
          fetch: 'fetches',
          remote: 'remote outages and returns',
          clock: 'clock jumps',
        }[next],
      );
    if (next === 'clock') {
      this.shift = shift;
      this.trail.push({ text: `the clock is off by ${shift / HOUR} hours` });
    }
    if (next === 'sync') await this.gate(this.main, 'sync');
    if (next === 'fetch') await this.main.start('git', ['fetch', '-q', '--prune']).done;
    if (next === 'remote') this.setRemote(this.away);
    if (next === 'gc') {
      // Git itself warns that pruning at once is unsafe beside any other writer.
      await this.world.workersDone();
      // Once its commit is packed, a stash or a branch is dated only to the second.
      for (const thing of this.things) thing.isDoubtful ||= ['stash', 'branch'].includes(thing.kind);
      await this.main.start('git', ['gc', '-q', '--prune=now']).done;
      this.trail.push({ text: 'git gc runs' });
    }
  }

  setRemote(reachable) {
    this.away = !reachable;
    this.main.git('remote', 'set-url', 'origin', reachable ? this.remote.dir : this.world.path('nowhere'));
  }

  async play(plans) {
    for (const plan of plans) {
      await this.begin(plan);
      if (this.open.length >= OPEN_AT_ONCE) await this.finish(this.open[plan.worktree % this.open.length]);
      await this.disturb(plan);
    }
    while (this.open.length > 0) await this.finish(this.open[0]);
  }

  async audit() {
    this.setRemote(true);
    await this.gate(this.main, 'end');
    await this.world.workersDone();
    const { stderr } = await this.gate(this.main, 'sync');
    for (const [where, repo] of [
      ['the local ledger', this.main],
      ['the remote', this.remote],
    ]) {
      const ids = new Set(repo.notes().map(({ id }) => id));
      for (const id of this.recorded)
        this.tally.expect('record lost', ids.has(id), `${id} is not in ${where}. ${stderr}`);
    }
    const locks = readdirSync(this.main.path('.git'), { recursive: true }).filter((name) =>
      /\.lock(\.break)?$/.test(name),
    );
    this.tally.expect('process or lock left by the gate', locks.length === 0, String(locks));
    this.tally.expect(
      'process or lock left by the gate',
      this.main.run('git', ['fsck', '--strict']).code === 0,
      `${this.name} fails fsck`,
    );
  }
}
