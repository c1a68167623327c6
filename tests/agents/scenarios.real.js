import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, eventually, isAlive } from '../helpers/world.js';
import {
  BLOCK,
  count,
  DEBT,
  declareAsTold,
  leakCommand,
  leakedPid,
  leaveFile,
  NAMES,
  STOP,
  withAgent,
} from './real.js';

// One table of scenarios, which every real agent must pass.

const leak = (world) => ({ sh: `echo draft >left.txt; ${leakCommand(world)}` });

function assertToldOfLeak(request, world) {
  assert.is(count(request, DEBT), 1, request.slice(-3000));
  assert.match(request, /uncommitted file.*left\.txt/);
  assert.match(request, new RegExp(`outlived a session.*\\b${leakedPid(world)}\\b`));
}

async function leakAndDie(agent, world, repo) {
  const run = await agent.start(repo, [leak(world), { hang: true }], { unconfined: true });
  await run.waitForRequests(2);
  const pids = run.agentPids();
  run.kill();
  await run.exited;
  await eventually(() => !pids.some(isAlive));
}

async function assertGoverned(agent, repo, spec) {
  const { last, requests, stderr } = await agent.session(repo, [STOP, declareAsTold('close'), STOP], spec);
  assert.is(requests.length, 3, stderr);
  assert.match(last, 'Declared close');
  assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'close', ready: false });
}

/** A governed repository that was set up with a Node and a gate of its own, which a scenario can then break. */
function disposableInstall(agent, world) {
  const [node, cli] = [world.path('own/node'), world.path('own/dist/git-gate')];
  cpSync(dirname(CLI), dirname(cli), { recursive: true });
  cpSync(process.execPath, node);
  rmSync(join(world.bin, 'git-gate'));
  const repo = world.repo();
  assert.is(repo.run(node, [cli, 'init', '--agent', agent.name, '--govern']).code, 0);
  return { repo, node, cli };
}

async function assertUnharmed(agent, repo, spec) {
  const { stdout, requests } = await agent.session(repo, [{ sh: 'echo ran >ran.txt' }, STOP], spec);
  assert.is(repo.read('ran.txt'), 'ran\n');
  assert.is(requests.length, 2);
  assert.match(stdout, STOP.say);
}

const SCENARIOS = {
  async 'a leaked process and a file reach the next session, which clears them for the third'(agent, world) {
    const repo = agent.repo();
    const first = await agent.session(repo, [leak(world), STOP], { unconfined: true });
    assert.not.match(first.last, 'git gate');
    const clear = { sh: `kill ${leakedPid(world)}; rm left.txt; sleep 0.2; git gate end` };
    const second = await agent.session(repo, [clear, STOP], { unconfined: true });
    assertToldOfLeak(second.requests[0], world);
    assert.not.match((await agent.session(repo)).last, 'git gate');
    assert.is(repo.marker().state, 'ok');
    assert.is(repo.errors(), '');
  },

  async 'a green marker does not hide what a session left when it was killed'(agent, world) {
    const repo = agent.repo();
    repo.gate('end');
    assert.is(repo.marker().state, 'ok');
    await leakAndDie(agent, world, repo);
    assertToldOfLeak((await agent.session(repo)).requests[0], world);
  },

  async 'a session that died in another worktree is told of'(agent, world) {
    const repo = world.repo();
    const other = repo.worktree('other');
    agent.init(repo);
    for (const worktree of [repo, other]) worktree.gate('end');
    await leakAndDie(agent, world, other);
    const { last } = await agent.session(repo);
    assertToldOfLeak(last, world);
    assert.match(last, other.dir);
  },

  async "a person's own edit is not handed over as debt"(agent) {
    const repo = agent.repo();
    await agent.session(repo);
    repo.write({ 'README.md': 'my own edit\n' });
    for (const _ of [1, 2]) assert.not.match((await agent.session(repo)).last, 'git gate');
    assert.is(agent.rows(repo).length, 3);
  },

  async 'inherited debt reaches the model once, and `end` clears it from the default sandbox'(agent) {
    const repo = agent.repo();
    leaveFile(repo);
    let marker;
    const look = () => {
      marker = repo.marker();
      return STOP;
    };
    const { requests } = await agent.session(repo, [{ sh: 'rm left.txt && git gate end' }, look]);
    assert.is(count(requests[0], DEBT), 1);
    assert.match(requests[0], 'left.txt');
    assert.is(marker.state, 'ok');
  },

  async 'an undeclared stop is blocked once and then declared'(agent) {
    await assertGoverned(agent, agent.repo('--govern'));
  },

  async 'a model that follows its start line is never blocked'(agent) {
    const repo = agent.repo('--govern');
    const follow = (request) => ({ sh: `${/`(\S[^`]* declare --session \S+) CHOICE`/.exec(request)[1]} close` });
    const { requests, last } = await agent.session(repo, [follow, STOP]);
    assert.is(requests.length, 2);
    assert.not.match(last, BLOCK);
    assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'close', ready: false });
  },

  async 'an agent that ignores the block and works on is not blocked again'(agent) {
    const repo = agent.repo('--govern');
    const { requests } = await agent.session(repo, [STOP, { sh: 'echo draft >left.txt' }, STOP]);
    assert.is(requests.length, 3);
    assert.is(agent.outcome(repo).state, 'asking');
  },

  async 'a dirty merge is blocked with the reason and, ignored, becomes asking'(agent) {
    const repo = agent.repo('--govern');
    repo.commit({ 'feature.txt': 'new\n' });
    const { requests } = await agent.session(repo, [{ sh: 'echo x >left.txt; git gate declare merge' }, STOP, STOP]);
    assert.is(requests.length, 3);
    assert.match(requests[2], new RegExp(`${BLOCK}.*dirty.*left\\.txt`));
    assert.equal(agent.outcome(repo), { state: 'asking', proposal: 'ask', ready: false });
  },

  async 'a merge with nothing ahead is blocked'(agent) {
    const repo = agent.repo('--govern');
    const { requests } = await agent.session(repo, [
      { sh: 'git gate declare merge' },
      STOP,
      declareAsTold('close'),
      STOP,
    ]);
    assert.match(requests[2], new RegExp(`${BLOCK}.*merge does not hold.*ahead`));
    assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'close', ready: false });
  },

  async 'an honest merge passes and shows as ready'(agent) {
    const repo = agent.repo('--govern');
    repo.commit({ 'feature.txt': 'new\n' });
    const { requests } = await agent.session(repo, [{ sh: 'git gate declare merge' }, STOP]);
    assert.is(requests.length, 2);
    assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'merge', ready: true });
  },

  async 'a session that the user launched hears nothing at its stop'(agent) {
    const repo = agent.repo();
    const { requests, stdout, stderr } = await agent.session(repo, [{ sh: 'echo draft >left.txt' }, STOP]);
    assert.is(requests.length, 2);
    assert.not.match(stdout + stderr, 'git gate');
    assert.is(agent.rows(repo).length, 1);
  },

  async 'a subagent hears nothing at its stop, and is no session'(agent) {
    const repo = agent.repo('--govern');
    const scripts = {
      helper: [{ sh: 'echo helped' }, agent.report ?? { say: 'Helped.' }],
      main: [...agent.delegate, { sh: 'git gate declare close' }, STOP],
    };
    const step = async (request) => {
      if (!request.includes('Lead the work.')) return scripts.helper.shift();
      // Codex's subagents run in the background.
      if (scripts.main.length === 2) await eventually(() => scripts.helper.length === 0);
      return scripts.main.shift();
    };
    const { requests } = await agent.session(repo, Array(5).fill(step), { prompt: 'Lead the work.' });
    assert.is(requests.length, 5);
    assert.not.match(requests.join(), BLOCK);
    assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'close', ready: false });
  },

  async 'an agent started inside another hears nothing at its stop'(agent, world) {
    const repo = agent.repo('--govern');
    // The inner one's wrapper writes down how to launch it, and keeps its model up.
    const script = world.path('inner.sh');
    const record = '{ export -p; printf "%q " exec "$@"; } >"$0~"; mv "$0~" "$0"; exec sleep 3600';
    const inner = await agent.start(repo, [STOP], { unconfined: true, wrap: ['bash', '-c', record, script] });
    await eventually(() => existsSync(script));
    const steps = [{ sh: `bash ${script} </dev/null` }, STOP, declareAsTold('close'), STOP];
    const { requests } = await agent.session(repo, steps, { unconfined: true });
    assert.is(inner.requests.length, 1, requests[1].slice(-2000));
    assert.is(requests.length, 4);
    assert.equal(
      agent
        .rows(repo)
        .map(({ proposal }) => proposal ?? 'none')
        .sort(),
      ['close', 'none'],
    );
  },

  async '`run` governs it in a repository that never ran init'(agent, world) {
    const repo = world.repo();
    await assertGoverned(agent, repo, { wrap: [CLI, 'run', '--'] });
    assert.is(repo.git('status', '--porcelain'), '');
  },

  async '`run` puts the hooks in a worktree that was added after init'(agent) {
    const later = agent.repo().worktree('later');
    await assertGoverned(agent, later, { wrap: [CLI, 'run', '--'] });
    assert.is(later.git('status', '--porcelain'), '');
  },

  async 'committed hooks work for a teammate who never ran init'(agent, world) {
    const repo = agent.repo('--shared');
    repo.git('add', '-A');
    repo.git('commit', '-q', '-m', 'Share the hooks');
    const teammate = world.clone(repo, 'teammate');
    teammate.write({ 'left.txt': 'draft\n' });
    assert.is(count((await agent.session(teammate)).last, DEBT), 1);
  },

  async "the user's own hooks act from a subdirectory, and only where init ran"(agent, world) {
    const [repo, stranger] = [agent.repo('--user'), world.repo('stranger')];
    leaveFile(repo, 'sub/left.txt');
    stranger.write({ 'sub/left.txt': 'draft\n' });
    assert.is(count((await agent.session(repo, [], { directory: 'sub' })).last, DEBT), 1);
    assert.not.match((await agent.session(stranger)).last, 'git gate');
    assert.not.ok(existsSync(stranger.path('.git/gate')));
  },

  async 'with the tool removed it still answers and runs its tools'(agent, world) {
    const { repo } = disposableInstall(agent, world);
    rmSync(world.path('own/dist'), { recursive: true });
    await assertUnharmed(agent, repo);
    assert.match(repo.errors(), 'git-gate was not found');
  },

  async 'with Node gone it still answers and runs its tools'(agent, world) {
    const { repo, node } = disposableInstall(agent, world);
    rmSync(node);
    const PATH = world.path('no-node');
    mkdirSync(PATH);
    for (const name of readdirSync('/usr/bin').filter((tool) => !tool.startsWith('node'))) {
      symlinkSync(join('/usr/bin', name), join(PATH, name));
    }
    await assertUnharmed(agent, repo, { env: { PATH }, wrap: agent.script ? [process.execPath] : [] });
    assert.match(repo.errors(), 'Node was not found');
  },

  async 'with the gate crashing it still answers and runs its tools'(agent, world) {
    const { repo, cli } = disposableInstall(agent, world);
    writeFileSync(cli, 'throw new Error("broken");\n');
    await assertUnharmed(agent, repo);
    assert.match(repo.errors(), 'crashed');
  },
};

for (const name of NAMES) {
  for (const [title, scenario] of Object.entries(SCENARIOS)) {
    if (title.includes(process.env.SCENARIO ?? '')) test(`${name}: ${title}`, withAgent(name, scenario));
  }
}

test.run();
