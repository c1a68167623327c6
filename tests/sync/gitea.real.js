import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks } from '../helpers/docs.js';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { startGitea } from './gitea.js';
import { gateOk, LEDGER, member, openRows, openWork, work } from './team.js';

const CLONES = 50;

const AUTHOR_RULE = `while read old new ref; do
  case $new in *[!0]*) ;; *) continue ;; esac
  git log --format=%ae%n%ce "$new" --not --all | grep -qv '@example.com$' && { echo 'Authors must be at example.com'; exit 1; }
done
exit 0`;

/** What a session does after its push, and the rows that the team should have for as long as its branch is there. */
const OUTCOMES = {
  ready: { rows: ['ready'], play: (session) => session.declare('merge') },
  done: { rows: ['done'], play: (session) => session.declare('done') },
  silent: { rows: ['done'], play: (session) => session.stop() },
  asking: { rows: ['asking'], play: (session) => session.declare('ask', '-m', 'Do not merge yet') },
  messy: {
    rows: ['asking', 'debt'],
    play(session) {
      session.call(() => session.repo.write({ 'left.txt': 'x' }));
      session.declare('ask', '-m', 'Keep this file?');
    },
  },
};
const MERGED = ['ready', 'ready', 'done', 'silent', 'asking'];
const LEFT_OPEN = Object.keys(OUTCOMES);

test(
  'after 50 throwaway clones on a real Gitea, every board shows exactly the open work',
  inWorld(async (world) => {
    const gitea = await startGitea(world);
    gitea.addRule(AUTHOR_RULE);
    const teammate = member(world, gitea.url, 'teammate');
    const stranger = teammate.with({ GIT_COMMITTER_EMAIL: 'test@elsewhere.invalid' });
    assert.match(stranger.gate('sync').stderr, 'Authors must be at example.com');
    assert.match(teammate.json('status').warnings.join(), 'Authors must be at example.com');
    gateOk(teammate, 'sync');

    const expected = [];
    for (let index = 0; index < CLONES; index++) {
      const staysOpen = index % 5 === 4;
      const name = staysOpen
        ? LEFT_OPEN[Math.floor(index / 5) % LEFT_OPEN.length]
        : MERGED[(index % 6) % MERGED.length];
      const branch = `${name}-${index}`;
      const clone = member(world, gitea.url, branch, ...(index % 2 ? ['--depth=1'] : []));
      const session = await work(clone, branch);
      OUTCOMES[name].play(session);
      assert.is(session.stop().block, undefined);
      await session.end();
      assert.is(clone.errors(), '');
      rmSync(clone.dir, { recursive: true });
      // The teammate sees some of the branches before they go, and never prunes them.
      if (index % 10 === 0) teammate.git('fetch', '-q');
      if (staysOpen) expected.push(...OUTCOMES[name].rows.map((row) => `${row} ${branch}`));
      else await gitea.squash(branch);
    }
    expected.sort();
    assert.is(gitea.bare.git('for-each-ref', 'refs/heads').split('\n').length, 11);
    assert.is(gitea.bare.notes().filter(({ kind }) => kind === 'session').length, CLONES);
    assert.equal([...new Set(gitea.bare.git('log', '--format=%ae', LEDGER).split('\n'))], ['test@example.com']);

    const ci = world.clone(gitea.url, 'ci');
    ci.git('fetch', '-q', 'origin', `+${LEDGER}:${LEDGER}`);
    const peeked = () => openRows(ci.json('peek', gitea.url).repositories[0]);
    assert.equal(openWork(teammate, 'fetch'), expected);
    assert.equal(openWork(ci), expected);
    assert.equal(peeked(), expected);
    assert.match(gateOk(teammate, 'status'), '10 need a human');
    assert.not.match(gateOk(teammate, 'status'), 'unpushed');
    assert.equal(teammate.json('status').warnings, []);

    const recipe = blocks('docs/board.md', 'sh').find((text) => text.includes('--branch'));
    const job = (branch) =>
      world.clone(gitea.url, `job-${branch}`, '--depth=1').run('sh', ['-ec', recipe], { env: { BRANCH: branch } }).code;
    assert.equal([job('ready-4'), job('messy-24')], [0, 1]);
    const next = member(world, gitea.url, 'next', '--branch', 'asking-19');
    assert.match(startSession(next).inherited, /by "User asking-19".*stopped to ask/);

    gateOk(teammate, 'drop', 'messy-24', 'messy-49', '--yes');
    await world.workersDone();
    assert.equal(
      peeked(),
      expected.filter((row) => !row.includes('messy')),
    );
    assert.is(ci.gate('peek', gitea.url, '--strict').code, 0);
  }),
);

test.run();
