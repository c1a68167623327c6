// Usage: node tests/bench/sweep.js [REPOSITORY]. Run `npm run build` first.
// Times sweep's plan and removal on a copy of that repository or bundle, with a worktree for each of 100 branches, or on
// a made-up history. A branch called `merged-*`, `squashed-*` or `unlanded-*` has its verdict checked. Exits 1 if one is
// wrong; a missed time is only reported.
import { readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { DAY, later } from '../helpers/world.js';
import { benchWorld } from './scenes.js';

const CLI = 'git-gate';
const WORKTREES = 100;
const TARGETS = { plan: 1.1, peer: 0.5, removal: 1.5 };
const COMMITS = 5000;
const FILES = 40;
const RUNS = Number(process.env.RUNS ?? 3);
/** Debian installs it under its short name alone. */
const PEER_NAMES = ['git-dmb', 'git-delete-merged-branches'];

const isSquashed = (number) => number % 3 === 0;
const branchName = (number) => `${isSquashed(number) ? 'squashed' : 'unlanded'}-${number}`;

/**
 * A fast-import stream. Branches fork all along the history, and each has two commits. A third of them are squashed
 * onto main later, and main goes on to rewrite the same lines, so that only a patch id can tell.
 */
function history(branches) {
  const stream = [];
  const start = Math.floor(Date.now() / 1000) - COMMITS * 60;
  const commit = (ref, at, files, header = {}) =>
    stream.push(
      `commit refs/heads/${ref}`,
      ...(header.mark ? [`mark :${header.mark}`] : []),
      `committer Test User <test@example.com> ${start + at * 60} +0000`,
      `data <<END\nStep ${at}\nEND`,
      ...(header.from ? [`from :${header.from}`] : []),
      ...Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\ndata ${text.length}\n${text}`),
    );
  const scheduled = new Map();
  const schedule = (from, files) => {
    let at = from;
    while (scheduled.has(at)) at++;
    scheduled.set(at, files);
  };
  const forkOf = (number) => FILES + Math.floor((number * (COMMITS - 400)) / branches);
  const workOf = (number, step) => ({ [`tasks/${number % FILES}.txt`]: `task ${number}, step ${step}\n` });
  const rework = (number) => ({ [`tasks/${number % FILES}.txt`]: `reworked after ${number}\n` });
  for (let number = 0; number < branches; number++) {
    if (!isSquashed(number)) continue;
    schedule(forkOf(number) + 20, workOf(number, 2));
    schedule(forkOf(number) + 30, rework(number));
  }
  for (let at = 1; at <= COMMITS; at++) {
    const files =
      at <= FILES ? workOf(at, 0) : (scheduled.get(at) ?? { [`src/${at % FILES}.txt`]: `revision ${at}\n` });
    commit('main', at, files, { mark: at });
  }
  for (let number = 0; number < branches; number++) {
    commit(branchName(number), forkOf(number), workOf(number, 1), { from: forkOf(number) });
    commit(branchName(number), forkOf(number), workOf(number, 2));
  }
  return `${stream.join('\n')}\n`;
}

function madeUp(world) {
  const repo = world.repo('made-up', { commit: false });
  const imported = repo.run('git', ['fast-import', '--quiet'], { input: history(WORKTREES) });
  if (imported.code !== 0) throw new Error(imported.stderr);
  return repo.dir;
}

function succeed(repo, file, args, options) {
  const result = repo.run(file, args, options);
  if (result.code !== 0) throw new Error(result.stderr || result.stdout);
  return result;
}

const inEachWorktree = (repo, command) => succeed(repo, 'sh', ['-ec', `for tree in ../trees/*; do ${command}; done`]);

/** A clone whose branches are all local, as after a forge has deleted those that were merged. */
function cloneOf(world, source, name) {
  rmSync(world.path(name), { recursive: true, force: true });
  const repo = world.clone(source, name);
  if (repo.run('git', ['rev-parse', 'HEAD']).code !== 0) repo.git('switch', '-q', 'main');
  const base = repo.git('branch', '--show-current');
  const names = repo.git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/remotes/origin').split('\n');
  const branches = names.filter((branch) => ![base, 'HEAD'].includes(branch)).slice(0, WORKTREES);
  for (const branch of branches) repo.git('branch', '--no-track', branch, `origin/${branch}`);
  repo.git('remote', 'remove', 'origin');
  repo.git('config', 'gate.base', base);
  return { repo, base, branches };
}

function withWorktrees(world, source) {
  rmSync(world.path('trees'), { recursive: true, force: true });
  const { repo, branches } = cloneOf(world, source, 'repo');
  for (const [index, branch] of branches.entries())
    repo.git('worktree', 'add', '-q', world.path('trees', String(index)), branch);
  // Git reads in full any file that is as new as the index, until a status has written the index again.
  succeed(repo, 'sleep', ['1']);
  inEachWorktree(repo, 'git -C $tree status');
  succeed(repo, 'sync', ['-f', '.']);
  return repo.with(later(6 * DAY));
}

function timed(run) {
  const from = performance.now();
  const result = run();
  return { ...result, seconds: (performance.now() - from) / 1000 };
}

const median = (runs) => runs.map(({ seconds }) => seconds).sort((a, b) => a - b)[Math.floor(runs.length / 2)];

function report(what, ours, theirs, yardstick, target = TARGETS[what]) {
  const ratio = median(ours) / median(theirs);
  const verdict = `${ratio.toFixed(2)} times, ${ratio <= target ? 'met' : 'MISSED'} (target ${target})`;
  console.log(`The ${what}: ${median(ours).toFixed(2)} s. ${yardstick}: ${median(theirs).toFixed(2)} s. ${verdict}`);
}

function checkVerdicts(plan) {
  const named = JSON.parse(plan).worktrees.filter(({ branch }) => /^(merged|squashed|unlanded)-/.test(branch));
  const wrong = named.filter(({ branch, landed }) => landed === branch.startsWith('unlanded-'));
  console.log(
    `${named.length - wrong.length} of ${named.length} known verdicts are right`,
    ...wrong.map(({ branch }) => branch),
  );
  if (wrong.length > 0) process.exitCode = 1;
}

function gitProcesses(repo, args) {
  const trace = repo.world.path('trace');
  rmSync(trace, { force: true });
  succeed(repo, CLI, args, { env: { GIT_TRACE: trace } });
  return readFileSync(trace, 'utf8').match(/trace: built-in/g).length;
}

function plan(world, source) {
  const repo = withWorktrees(world, source);
  const runPeer = peer(world, source);
  const [ours, theirs, peers] = [[], [], []];
  for (let run = 0; run < 3 * RUNS; run++) {
    ours.push(timed(() => succeed(repo, CLI, ['sweep', '--json'])));
    theirs.push(timed(() => inEachWorktree(repo, 'git -C $tree status')));
    if (runPeer && run % 3 === 0) peers.push(timed(runPeer));
  }
  checkVerdicts(ours[0].stdout);
  report('plan', ours, theirs, '`git status` in each');
  if (runPeer) report('plan', ours, peers, 'git-delete-merged-branches', TARGETS.peer);
  console.log(
    `Git processes: ${gitProcesses(repo, ['sweep'])} to plan, ${gitProcesses(repo, ['sweep', '--yes'])} to remove`,
  );
}

/** The time includes the plan and the rescues. */
function removal(world, source) {
  const [ours, theirs] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const repo = withWorktrees(world, source);
    ours.push(timed(() => succeed(repo, CLI, ['sweep', '--yes'])));
    if (repo.git('worktree', 'list').includes('\n'))
      throw new Error(`sweep kept some worktrees:\n${ours.at(-1).stdout}`);
    withWorktrees(world, source);
    theirs.push(timed(() => inEachWorktree(repo, 'git worktree remove $tree')));
  }
  report('removal', ours, theirs, '`git worktree remove` on each');
}

/** Each worktree gets a finished session, and ten of them are then dropped. */
function morning(world, source) {
  const repo = withWorktrees(world, source).with({ GATE_TEST_CLOCK_SHIFT: '0' });
  inEachWorktree(repo, 'git -C $tree gate run -- sh -c "git gate declare merge || git gate declare close || true"');
  const status = () => timed(() => succeed(repo, CLI, ['status']));
  const [first, again] = [status(), median([status(), status(), status()])];
  repo.commit({ 'moved.txt': 'The base moves.' });
  const moved = status();
  const ids = repo.json('status').sessions.map(({ id }) => id);
  const drop = timed(() => succeed(repo, CLI, ['drop', '--yes', ...ids.slice(0, 10)]));
  const [cold, warm, after, dropped] = [first.seconds, again, moved.seconds, drop.seconds].map((it) => it.toFixed(2));
  console.log(
    `The board of 100 sessions: ${cold} s, then ${warm} s, and ${after} s once the base has moved. Dropping 10: ${dropped} s`,
  );
}

/** What runs the peer's plan, if it is installed. */
function peer(world, source) {
  // It passes over a branch that is checked out, so it gets the same branches with no worktrees.
  const { repo, base } = cloneOf(world, source, 'peer');
  const name = PEER_NAMES.find((candidate) => repo.run('sh', ['-c', `command -v ${candidate}`]).code === 0);
  if (!name) return console.log('git-delete-merged-branches is not installed, so there is no comparison.');
  repo.git('config', 'delete-merged-branches.configured', '5.0.0+');
  const args = ['--effort', '3', '--dry-run', '--yes', '--branch', base];
  return () => succeed(repo, name, args, { timeout: 3_600_000 });
}

const world = benchWorld();
try {
  const source = process.argv[2] ? resolve(process.argv[2]) : madeUp(world);
  console.log(`Sweeping ${process.argv[2] ?? `a made-up history of ${COMMITS} commits`}`);
  for (const part of [plan, removal, morning]) part(world, source);
} finally {
  await world.destroy();
}
