import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { eventually, isAlive } from '../helpers/world.js';
import { count, leakCommand, leakedPid, NAMES, STOP, withAgent } from './real.js';

const commit = (file, text) => `echo ${text} >${file}; git add ${file}; git commit -qm "Write ${file}"`;
const ASK = { sh: 'git gate declare ask -m "Which colour?"' };
const ANSWER = '-- teal, "please"';

/**
 * Runs the agent, and resumes it once `answer` is called. One shell does both, since the second launch needs the
 * same model, which lives as long as that shell.
 */
async function askAndWait(agent, repo, name, steps, flags = '') {
  const [asked, answered] = ['asked', 'answered'].map((word) => agent.world.path(`${name}-${word}`));
  const script = `git gate run ${flags} -- "$@"; touch ${asked}; until test -s ${answered}; do sleep 0.1; done; exec git gate resume ${name} -m "$(cat ${answered})"`;
  const spec = { wrap: ['sh', '-c', script, 'sh'], prompt: 'Paint the shed.', unconfined: true };
  const run = await agent.start(repo, [ASK, STOP, ...steps], spec);
  await Promise.race([run.exited, eventually(() => existsSync(asked))]);
  return async () => {
    writeFileSync(answered, ANSWER);
    const { code, stderr } = await run.exited;
    assert.is(code, 0, stderr);
    await agent.world.workersDone();
    return run.requests.at(-1);
  };
}

for (const name of NAMES) {
  test(
    `${name} is resumed by its branch, in the same conversation, governed, and hears the answer`,
    withAgent(name, async (agent) => {
      const repo = agent.repo();
      const answer = await askAndWait(agent, repo, 'work', [
        { sh: `${commit('shed', 'teal')}; git gate declare merge` },
        STOP,
      ]);
      assert.is(agent.outcome(repo).state, 'asking');
      const last = await answer();
      assert.is(count(last, 'Paint the shed.'), 1, last);
      assert.match(last, /-- teal, \\?"please/);
      assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'merge', ready: true });
    }),
  );
}

test(
  'a night in two repositories is read, answered, merged and put away by name',
  withAgent('claude', async (claude, world) => {
    const codex = claude.other('codex');
    const [shop, site] = ['code/shop', 'code/site'].map((name) => world.repo(name));
    for (const repo of [shop, site]) {
      repo.git('config', 'gate.verify', 'test -e README.md');
      claude.init(repo, '--agent', 'codex');
    }
    const work = async (agent, repo, name, steps) => {
      const wrap = ['git', 'gate', 'run', '--worktree', name, '--'];
      await (await agent.start(repo, steps, { wrap, unconfined: true })).exited;
    };
    const declaring = (sh, words) => [{ sh: `${sh}; git gate declare ${words}` }, STOP];
    await Promise.all([
      work(codex, shop, 'cart', declaring(commit('README.md', 'cart'), 'merge')),
      work(claude, shop, 'rival', declaring(commit('README.md', 'rival'), 'merge')),
    ]);
    const [answer] = await Promise.all([
      askAndWait(claude, site, 'paint', declaring(commit('shed', 'teal'), 'merge'), '--worktree paint'),
      work(claude, site, 'crash', [{ sh: `echo half >draft; ${leakCommand(world)}` }, ...Array(5).fill({ fail: 400 })]),
      work(codex, site, 'audit', declaring('true', 'close -m "No advisories"')),
    ]);
    await world.workersDone();

    const board = () => world.run('git', ['gate', 'status', 'code'], { env: { COLUMNS: '160' } }).stdout;
    const night = board();
    for (const row of [
      /ready .*cart.*verified/,
      /ready .*rival/,
      /asking .*paint.*Which colour/,
      /error .*crash.*API/,
      /closed .*audit.*No advisories/,
    ])
      assert.match(night, row, night);
    assert.match(site.gate('show', 'paint').stdout, /Paint the shed.*Which colour|Which colour.*Paint the shed/s);
    await answer();
    site.git('merge', '-q', 'paint');
    shop.git('merge', '-q', 'cart');
    assert.match(board(), /lapsed .*rival.*conflicts/);

    for (const [repo, ...names] of [
      [shop, 'cart', 'rival'],
      [site, 'paint', 'crash', 'audit'],
    ]) {
      const { code, stderr } = repo.gate('drop', '--yes', ...names);
      assert.is(code, 0, stderr);
      assert.equal([repo.git('branch', '--format=%(refname:short)'), repo.errors()], ['main', '']);
      assert.equal(existsSync(`${repo.dir}.worktrees`) ? readdirSync(`${repo.dir}.worktrees`) : [], []);
      assert.match(repo.gate('status').stdout, /^[^\n]*no debt[^\n]*\n$/);
    }
    assert.equal([isAlive(leakedPid(world)), world.pids()], [false, []]);
  }),
);

test.run();
