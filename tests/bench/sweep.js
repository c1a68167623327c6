// Times sweep's plan for 100 and 1,000 worktrees, beside git-delete-merged-branches on the same 100 branches.
// Run `npm run build` first. Exits 1 if a verdict is wrong; a missed time is only reported.
import { basename } from 'node:path';
import { CLI, DAY, later, World } from '../helpers/world.js';

const COMMITS = 5000;
const FILES = 40;
const RUNS = 3;
/** Debian installs it under its short name alone. */
const PEER_NAMES = ['git-dmb', 'git-delete-merged-branches'];

const isSquashed = (number) => number % 3 === 0;
const branchName = (number) => `task-${number}`;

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

function cloneWithWorktrees(world, branches) {
  const repo = world.repo(`repo-${branches}`, { commit: false });
  const imported = repo.run('git', ['fast-import', '--quiet'], { input: history(branches) });
  if (imported.code !== 0) throw new Error(imported.stderr);
  repo.git('reset', '-q', '--hard');
  for (let number = 0; number < branches; number++)
    repo.git('worktree', 'add', '-q', world.path(`trees-${branches}`, branchName(number)), branchName(number));
  return repo;
}

/** The median time in seconds, and the last run's output. */
function timed(runs, run) {
  let result;
  const times = Array.from({ length: runs }, () => {
    const from = performance.now();
    result = run();
    if (result.code !== 0) throw new Error(result.stderr || result.stdout);
    return (performance.now() - from) / 1000;
  });
  return { seconds: times.sort((a, b) => a - b)[Math.floor(runs / 2)], ...result };
}

const countRight = (branches, isChosen) =>
  Array.from({ length: branches }).filter((_, number) => isChosen(branchName(number)) === isSquashed(number)).length;

/** Two days on, what has landed is to go and the rest is to stay. */
function plan(repo, branches) {
  const { seconds, stdout } = timed(RUNS, () => repo.with(later(2 * DAY)).run(CLI, ['sweep', '--json']));
  const rows = new Map(JSON.parse(stdout).worktrees.map((row) => [basename(row.path), row]));
  const verdictOf = ({ action, reason }) => (/^(landed|active)/.test(reason) ? action === 'remove' : undefined);
  const right = countRight(branches, (name) => verdictOf(rows.get(name)));
  console.log(`git gate sweep, ${branches} worktrees: ${seconds.toFixed(2)} s, ${right} of ${branches} right`);
  if (right < branches) process.exitCode = 1;
  return seconds;
}

function peer(repo, branches) {
  const name = PEER_NAMES.find((candidate) => repo.run('sh', ['-c', `command -v ${candidate}`]).code === 0);
  if (!name) return console.log('git-delete-merged-branches is not installed, so there is no comparison.');
  // It passes over a branch that is checked out, so it gets the same branches with no worktrees.
  const copy = repo.world.clone(repo, 'peer');
  copy.git('fetch', '-q', '--update-head-ok', 'origin', 'refs/heads/*:refs/heads/*');
  copy.git('remote', 'remove', 'origin');
  copy.git('config', 'delete-merged-branches.configured', '5.0.0+');
  const args = ['--effort', '3', '--dry-run', '--yes', '--verbose', '--branch', 'main'];
  const { seconds, stdout, stderr } = timed(1, () => copy.run(name, args, { timeout: 3_600_000 }));
  const chosen = new Set(`${stdout}${stderr}`.match(/(?<=branch --delete .*)task-\d+/g));
  const right = countRight(branches, (branch) => chosen.has(branch));
  console.log(
    `git-delete-merged-branches, ${branches} branches: ${seconds.toFixed(2)} s, ${right} of ${branches} right`,
  );
  return seconds;
}

const report = (what, ratio, isMet) => console.log(`${what}: ${ratio.toFixed(1)} times, ${isMet ? 'met' : 'MISSED'}`);

const world = new World();
try {
  console.log(`Planning on a history of ${COMMITS} commits, with a third of the branches squash-merged`);
  const repo = cloneWithWorktrees(world, 100);
  const hundred = plan(repo, 100);
  const theirs = peer(repo, 100);
  const thousand = plan(cloneWithWorktrees(world, 1000), 1000);
  if (theirs) report('Faster than the peer (target: at least 2)', theirs / hundred, theirs / hundred >= 2);
  report('1,000 worktrees against 100 (target: at most 12)', thousand / hundred, thousand / hundred <= 12);
} finally {
  await world.destroy();
}
