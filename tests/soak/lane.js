import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { Installed } from '../helpers/installed.js';
import { DAY, dyingAt, HOUR, killed, later } from '../helpers/world.js';

const WORKTREES = 10;
const OPEN_AT_ONCE = 3;
const TRAIL = 25;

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
    leavesFile: chance(15),
    leaks: chance(10),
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
  /** Uncommitted files by worktree, and leaked pids with their sessions. */
  files = new Map();
  leaks = new Map();
  open = [];
  recorded = [];
  /** What happened, in order, to explain a fault. */
  trail = [];
  shift = 0;
  serial = 0;

  constructor(world, remote, name, tally) {
    Object.assign(this, { world, remote, name, tally, disk: world.path(name) });
    mkdirSync(this.disk);
    const { code, stderr } = world.run('mount', ['-t', 'tmpfs', '-o', 'size=96m', 'tmpfs', this.disk]);
    if (code !== 0) throw new Error(stderr);
    this.main = world.clone(remote, `${name}/main`);
    this.main.gate('init', '--agent', 'claude', '--govern');
    this.main.git('config', 'gate.publish', 'always');
    // A clock that jumps ahead makes every worktree look idle, which is true but not modelled.
    this.main.git('config', 'gate.worktrees.maxAge', '20d');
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
    const { code, stdout } = await session.shell.start(...session.hookCall(event, fields, env)).done;
    rmSync(`${this.disk}/ballast`, { force: true });
    const wasKilled = typeof fate === 'number' && this.world.run('test', ['-e', crashLog]).code === 0;
    const mishap = (wasKilled && `, killed at step ${fate}`) || (fate === 'full' ? ', on a full disk' : '');
    this.trail.push({ repo: mishap ? undefined : session.repo, text: `${session.id}: ${event}${mishap}` });
    if (wasKilled) this.tally.count('hooks killed midway');
    if (fate === 'full') this.tally.count('hooks on a full disk');
    this.tally.expect('hook that failed its agent', code === 0, `${event} exited with ${code}`);
    return wasKilled ? undefined : stdout && JSON.parse(stdout);
  }

  checkBriefing(session, text) {
    const isOpen = (other) => this.open.includes(other);
    const files = [...this.files].filter(([repo]) => !this.open.some((other) => other.repo === repo));
    const leaks = [...this.leaks].filter(([, owner]) => !isOpen(owner));
    const detail = () =>
      `${session.id} with ${files.map(([, name]) => name)} and pids ${leaks.map(([pid]) => pid)} was told:\n${text}`;
    // Past what fits in 2 KB the text counts the rest.
    const tells = (target) => text.includes(target) || /\d+ more/.test(text);
    for (const [repo, name] of files) this.tally.expect('debt unseen', tells(name), detail() + this.trailOf(repo));
    for (const [pid] of leaks) {
      const told = tells(String(pid)) || this.open.some((other) => other.mayKnowOfLeaks);
      this.tally.expect('debt unseen', told, detail());
    }
    if (files.length + leaks.length === 0) {
      this.tally.expect(
        'clean start that speaks',
        /^(git gate: \d+ worktrees? of other clones .*)?$/.test(text),
        detail(),
      );
    }
  }

  async begin(plan) {
    const free = this.worktrees.filter((repo) => !this.open.some((other) => other.repo === repo));
    const repo = free[plan.worktree % free.length];
    // Processes are known by their session's id, so another soak on this machine must not have the same ones.
    const id = `${this.name}-session-${this.serial++}-of-${process.pid}`;
    const session = Object.assign(new Installed(this.main, repo, { id }), { plan });
    this.tally.count('sessions');
    const reply = await this.hook(session, 'SessionStart', { source: 'startup' });
    const text = reply?.hookSpecificOutput?.additionalContext ?? '';
    if (reply !== undefined) this.checkBriefing(session, text);
    this.open.push(session);
    this.recorded.push(session.id);
    const late = await this.hook(session, 'UserPromptSubmit', { prompt: 'Go.' });
    session.mayKnowOfLeaks = reply === undefined || /processes|\d+ more/.test(text + JSON.stringify(late));

    if (!plan.clears) return;
    for (const [tree, name] of this.files) {
      if (this.open.some((other) => other !== session && other.repo === tree)) continue;
      rmSync(tree.path(name));
      this.files.delete(tree);
    }
    if ([...this.leaks.values()].some((owner) => !this.open.includes(owner))) await this.gate(repo, 'clean', '--yes');
    for (const [pid, owner] of this.leaks) {
      const alive = this.world.pids().includes(pid);
      this.tally.expect(
        'process wrongly ended or spared by clean',
        alive === this.open.includes(owner),
        `pid ${pid} of ${owner.id}`,
      );
      if (!alive) this.leaks.delete(pid);
    }
  }

  leaveFile(repo) {
    if (this.files.has(repo)) return;
    this.files.set(repo, `left-${this.serial++}.txt`);
    repo.write({ [this.files.get(repo)]: 'x' });
    this.tally.count('files left');
    this.trail.push({ repo, text: `${this.files.get(repo)} is left` });
  }

  async finish(session) {
    const { plan, repo } = session;
    const commit = () => repo.commit({ 'work.txt': String(this.serial++) });
    await this.hook(session, 'PreToolUse', { tool_name: 'Bash', tool_input: { command: 'work' } });
    if (plan.commits) commit();
    if (plan.leavesFile) this.leaveFile(repo);
    if (plan.leaks) {
      this.leaks.set(session.leak(), session);
      this.tally.count('processes leaked');
    }
    if (plan.dies !== 'at work') {
      if (plan.declares) await this.gate(session.shell, 'declare', plan.declares, '-m', 'note');
      let blocks = 0;
      while (blocks < 3 && (await this.hook(session, 'Stop', { last_assistant_message: `stop ${blocks}` }))?.decision)
        blocks++;
      this.tally.expect('gate that looped', blocks <= 1, `${session.id} was blocked ${blocks} times`);
      if (plan.spoils === 'dirties') this.leaveFile(repo);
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
      const mayBeReady =
        !this.files.has(repo) && plan.spoils !== 'commits' && repo.git('rev-list', '--count', 'origin/main..') !== '0';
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
      await this.main.start('git', ['gc', '-q', '--prune=now']).done;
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
