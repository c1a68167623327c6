// Times 30 sessions that start and end together, and counts the programs that a hook runs on the simulated Mac.
import { readFileSync, rmSync } from 'node:fs';
import { Installed } from '../helpers/installed.js';
import { benchWorld } from './scenes.js';

const SESSIONS = 30;

function setUp(world, count) {
  const main = world.repo();
  main.gate('init', '--agent', 'claude');
  const trees = Array.from({ length: count }, (_, index) => main.worktree(`tree-${index}`));
  return { main, sessions: trees.map((tree) => new Installed(main, tree)) };
}

async function together(world) {
  const { main, sessions } = setUp(world, SESSIONS);
  const trace = world.path('trace');
  for (const [verb, event] of [
    ['start', 'SessionStart'],
    ['end', 'SessionEnd'],
  ]) {
    rmSync(trace, { force: true });
    const from = performance.now();
    const fields = { source: 'startup', reason: 'other' };
    await Promise.all(
      sessions.map((one) => one.shell.start(...one.hookCall(event, fields, { GIT_TRACE: trace })).done),
    );
    const seconds = ((performance.now() - from) / 1000).toFixed(2);
    await world.workersDone();
    const runs = readFileSync(trace, 'utf8').match(/built-in: git status/g)?.length ?? 0;
    const verdict = `${runs <= 2 * SESSIONS ? 'met' : 'MISSED'} (target ${2 * SESSIONS})`;
    console.log(`${SESSIONS} sessions ${verb} together in ${seconds} s, with ${runs} runs of git status: ${verdict}`);
  }
  const [{ code, stdout, stderr }, errors] = [main.gate('status', '--strict'), main.errors()];
  if (code !== 0 || errors) throw new Error(`clean sessions left debt or errors:\n${stdout}${stderr}${errors}`);
}

async function onSimulatedMac(world) {
  const { main, sessions } = setUp(world, 9);
  const last = sessions.pop();
  for (const session of sessions) session.start();
  const debug = { GIT_GATE_DEBUG: '1' };
  const counted = (run) => {
    rmSync(main.path('.git/gate/debug.log'), { force: true });
    const { stderr = '' } = run();
    return [...(stderr + main.errors()).matchAll(/ ran: (\S+)/g)].filter(([, name]) => !name.endsWith('git')).length;
  };
  const start = counted(() => last.hook('SessionStart', { source: 'startup' }, debug));
  last.call(() => last.leak());
  const end = counted(() => last.hook('SessionEnd', { reason: 'other' }, debug));
  await last.kill();
  await world.workersDone();
  const clean = counted(() => main.with(debug).gate('clean', '--yes'));
  console.log(
    `On the simulated Mac, beside 8 sessions, programs other than git: ${start} in a start (target 2), ${end} in an end with a leak, ${clean} in clean`,
  );
}

for (const [part, options] of [[together], [onSimulatedMac, { mac: true }]]) {
  const world = benchWorld(options);
  try {
    await part(world);
  } finally {
    await world.destroy();
  }
}
