import { existsSync, truncateSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { DAY, inWorld, killed, later } from '../helpers/world.js';
import { governedClone, waiting, worked } from './night.js';

const pick = (row, ...keys) => keys.map((key) => row[key]);

test(
  'after a night, questions come first, then the dead, then work to review, and those at work apart',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const ready = worked(repo, 'ready', 'merge');
    const busy = worked(repo, 'busy');
    const asking = worked(repo, 'asking', 'ask', '-m', `Which one? ${'x'.repeat(200)} THE END`);
    const dead = worked(repo, 'dead');
    await dead.kill();

    assert.equal(waiting(repo), [asking.id, dead.id, ready.id]);
    const { stdout, code } = repo.gate('status');
    assert.is(code, 0);
    assert.match(stdout, /^shop · 3 need a human · 1 open · debt unknown · base main · fetched \w+ ago\n/);
    assert.match(stdout, /asking +asking .*"Which one\? x+…"\n +died +dead .*\n +ready +ready +\+1 -0 +you +claude/);
    assert.match(stdout, new RegExp(`Open \\(1\\)\n.*\n +active +busy +\\+1 -0 .* ${busy.id.slice(0, 8)}`));
    assert.not.match(stdout, 'THE END');
    assert.match(repo.gate('show', asking.id.slice(0, 8)).stdout, /Note +> Which one\? x{200} THE END/);
    assert.match(stdout, '1 session has gone without a check');
    assert.is(repo.gate('status', '--strict').code, 1);
  }),
);

test(
  'ahead and behind follow the base and the branch, and a ready lapses with them',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = worked(repo, 'topic', 'merge');
    repo.commit({ 'a.txt': 'a' });
    assert.equal(pick(session.row(), 'ahead', 'behind', 'ready'), [1, 1, true]);
    repo.commit({ 'b.txt': 'b' });
    assert.equal(pick(session.row(), 'ahead', 'behind', 'ready'), [1, 2, true]);

    session.repo.write({ 'more.txt': 'x' });
    assert.match(repo.gate('status').stdout, /lapsed +topic .*the tree was dirtied/);
    session.repo.commit({ 'more.txt': 'x' });
    assert.equal(pick(session.row(), 'ahead', 'ready', 'flaw', 'needsHuman'), [2, false, 'moved', true]);
  }),
);

test(
  'work that was squashed onto the base, or whose branch was deleted, leaves the board and stays in the log',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const sessions = [worked(repo, 'one', 'merge'), worked(repo, 'two', 'done'), worked(repo, 'three', 'merge')];
    for (const session of sessions) await session.end();
    assert.is(waiting(repo).length, 3);
    for (const branch of ['one', 'two']) {
      repo.git('merge', '-q', '--squash', branch);
      repo.git('commit', '-q', '-m', `Squash ${branch}`);
    }
    repo.git('worktree', 'remove', sessions[2].repo.dir);
    assert.equal(waiting(repo), [sessions[2].id]);
    repo.git('branch', '-D', 'three');

    const rows = repo.json('status').sessions;
    assert.equal(
      sessions.map(({ id }) =>
        pick(
          rows.find((row) => row.id === id),
          'settled',
          'ready',
          'needsHuman',
        ),
      ),
      [
        ['landed', false, false],
        ['landed', false, false],
        ['removed', false, false],
      ],
    );
    assert.not.match(repo.gate('status').stdout, 'Needs a human');
    assert.match(repo.gate('log').stdout, /session +landed +one/);
  }),
);

test(
  'a reader without the commits learns from a sync that a ready has lapsed, or has landed and been deleted',
  inWorld(async (world) => {
    const { remote, repo } = governedClone(world);
    const [dirtied, squashed] = [worked(repo, 'dirtied', 'merge'), worked(repo, 'squashed', 'merge')];
    await squashed.end();
    repo.gate('sync');
    assert.is(waiting(remote).length, 2);
    dirtied.repo.write({ 'late.txt': 'x' });
    repo.git('merge', '-q', '--squash', 'squashed');
    repo.git('commit', '-q', '-m', 'Squash');
    squashed.repo.git('switch', '-q', '--detach');
    repo.git('branch', '-D', 'squashed');
    repo.gate('sync');
    assert.equal(waiting(remote), [dirtied.id]);
    assert.equal(pick(remote.session(dirtied.id), 'ready', 'flaw'), [false, 'dirty']);
    assert.is(remote.session(squashed.id).settled, 'landed');
  }),
);

test(
  'a question outlasts its session and one that ran beside it, but not a later one',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const asking = startSession(repo);
    const beside = startSession(repo);
    asking.declare('ask', '-m', 'Deploy?');
    await asking.end();
    await beside.end();
    assert.equal(waiting(repo), [asking.id]);
    startSession(repo);
    assert.equal(pick(asking.row(), 'state', 'settled', 'needsHuman'), ['asking', 'superseded', false]);
  }),
);

test(
  'a ready branch still awaits review when its worktree has gone on to another',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const first = worked(repo, 'first', 'merge');
    await first.end();
    const second = startSession(first.repo);
    first.repo.git('switch', '-q', '-c', 'second', 'main');
    first.repo.write({ 'draft.txt': 'x' });
    assert.equal(waiting(repo), [first.id]);
    assert.equal(pick(first.row(), 'ready', 'branch'), [true, 'first']);
    assert.equal(pick(second.row(), 'branch', 'ahead'), ['second', 0]);
  }),
);

test(
  'a park whose waker is gone, and a declaration made for the agent, say so',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const waker = world.orphan('sleep 3600');
    const parked = worked(repo, 'parked', 'park', '-m', 'CI is running', '--pid', String(waker));
    const silent = worked(repo, 'silent');
    silent.stop();
    silent.stop();
    assert.equal(waiting(repo), [silent.id]);
    await killed(waker);
    assert.equal(waiting(repo), [parked.id, silent.id]);
    const { stdout } = repo.gate('status');
    assert.match(stdout, /asking +parked .*declared park, but its waker is gone; "CI is running"/);
    assert.match(stdout, /done +silent .*stopped without declaring\n/);
  }),
);

test(
  "--strict fails on debt until it is acked, an agent's ack is marked, and bad settings are never green",
  inWorld(async (world) => {
    const repo = world.repo();
    assert.match(repo.gate('status').stdout, 'Nothing has been recorded here yet');
    assert.is(repo.gate('status', '--strict').code, 1);
    const session = startSession(repo);
    assert.is(repo.gate('status', '--strict').code, 0);

    session.prompt();
    repo.write({ 'scratch.txt': 'x' });
    await session.end();
    assert.match(repo.gate('status').stdout, /Debt \(1\)\n.*\n +you +\* main +claude .*1 uncommitted file\n/);
    assert.match(repo.gate('show', repo.marker().id).stdout, '"scratch.txt"');
    assert.is(repo.gate('status', '--strict', '--json').code, 1);

    startSession(repo).shell.gate('ack', 'uncommitted', '-m', 'kept on purpose');
    const acked = repo.gate('status', '--strict');
    assert.is(acked.code, 0);
    assert.match(acked.stdout, /Acked \(1\)\n.*\n.*through an agent \("claude"\).*"kept on purpose"/);

    repo.git('config', 'gate.bsae', 'main');
    const misspelt = repo.gate('status', '--strict');
    assert.is(misspelt.code, 1);
    assert.match(misspelt.stdout, /! .*config: unknown key gate\.bsae/);
  }),
);

test(
  'a repository with no base or no commit still has a board',
  inWorld(async (world) => {
    const trunk = world.repo('trunk', { init: ['-b', 'trunk'] });
    startSession(trunk);
    assert.match(trunk.gate('status').stdout, /Ahead and behind are unknown: .*gate\.base[^$]*active +\* trunk/);
    const empty = world.repo('empty', { commit: false });
    startSession(empty);
    assert.match(empty.gate('status').stdout, /active +\* \(empty, no commits\)/);
  }),
);

test(
  'the short line follows the store, though it passes over past chats',
  inWorld(async (world) => {
    const repo = world.repo();
    for (let chats = 0; chats < 3; chats++) {
      startSession(repo);
      await Promise.all(world.pids().map(killed));
      repo.gate('end');
    }
    const short = () => repo.gate('status', '--short').stdout;
    assert.equal([short(), short()], ['', '']);
    assert.ok(existsSync(repo.path('.git/gate/store/cache/choice%20local')));

    const session = startSession(repo);
    session.declare('ask', '-m', 'Which?');
    await session.end();
    repo.gate('end');
    assert.equal([short(), short()], ['1 asking\n', '1 asking\n']);
    truncateSync(repo.path(`.git/gate/store/session/session.${session.id}.json`));
    assert.is(short(), '1 asking\n');
  }),
);

test(
  'the short line counts what the whole board does, whichever sessions came before',
  inWorld(async (world) => {
    const repo = world.repo();
    const places = ['one', 'two'].map((name) => repo.worktree(name));
    const turn = fc.record({
      place: fc.constantFrom(...places),
      switches: fc.constantFrom(false, false, false, true),
      commits: fc.boolean(),
      govern: fc.boolean(),
      says: fc.constantFrom('ask', 'merge', 'done', 'close', undefined),
    });
    const seen = new Set();
    for (const [index, { place, switches, commits, govern, says }] of fc
      .sample(turn, { seed: 3, numRuns: 16 })
      .entries()) {
      if (switches) place.git('switch', '-q', '-c', `topic-${index}`);
      const session = startSession(place, { env: { GIT_CONFIG_PARAMETERS: `'gate.govern=${govern}'` } });
      if (commits) place.commit({ [`${index}.txt`]: 'x' });
      if (says) session.declare(says, '-m', 'A note.');
      await session.end();
      const waiting = repo.json('status').sessions.filter(({ needsHuman }) => needsHuman);
      const line = repo.gate('status', '--short').stdout;
      assert.is(
        (line.match(/\d+/g) ?? []).reduce((sum, count) => sum + Number(count), 0),
        waiting.length,
        `${index}: ${line}`,
      );
      seen.add(line);
    }
    assert.ok(seen.size > 3, [...seen].join(''));
  }),
);

test(
  'work that has not landed outlives the 30 days for which records are kept',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const [kept, landed] = [worked(repo, 'kept', 'merge'), worked(repo, 'landed', 'merge')];
    for (const session of [kept, landed]) {
      await session.end();
      repo.git('worktree', 'remove', session.repo.dir);
    }
    repo.git('merge', '-q', 'landed');
    repo.git('branch', '-d', 'landed');
    repo.gate('end');
    repo.with(later(40 * DAY)).gate('end');
    const ids = repo.notes().map(({ id }) => id);
    assert.equal([ids.includes(kept.id), ids.includes(landed.id)], [true, false]);
  }),
);

test(
  'work that was merged stays landed once its branch is swept or dropped, and work that was not does not become so',
  inWorld((world) => {
    const repo = world.repo();
    for (const [name, choice] of Object.entries({
      swept: 'merge',
      done: 'done',
      dropped: 'merge',
      rejected: 'merge',
    })) {
      const work = `touch ${name}; git add .; git commit -qm ${name}; git gate declare ${choice}`;
      repo.gate('run', '--worktree', name, '--', 'sh', '-c', work);
    }
    for (const name of ['swept', 'done', 'dropped']) repo.git('merge', '-q', '--no-edit', name);
    repo.gate('drop', '--yes', 'dropped', 'rejected');
    assert.is(repo.gate('sweep', '--landed', '--yes').code, 0);
    assert.is(repo.git('branch', '--format=%(refname:short)'), 'main');
    const states = [...repo.gate('log').stdout.matchAll(/session +(\w+) +(\w+)/g)].map(([, state, name]) => [
      name,
      state,
    ]);
    assert.equal(Object.fromEntries(states), {
      swept: 'landed',
      done: 'landed',
      dropped: 'landed',
      rejected: 'lapsed',
    });
    const { stdout } = repo.gate('status');
    assert.not.match(stdout, 'lapsed');
    const [, name] = /To clear its row: +git gate drop (\w+)/.exec(stdout);
    assert.is(repo.gate('drop', '--yes', name).code, 0);
    assert.match(repo.gate('drop', '--yes', name).stderr, 'dropped before');
  }),
);

test(
  'commits are no longer noticed as unpushed once a merge has taken them to the remote',
  inWorld((world) => {
    const repo = world.clone(world.remote(), 'clone');
    for (const side of ['merged', 'kept'].map((name) => repo.worktree(name))) {
      side.commit({ 'side.txt': side.dir });
      side.gate('end');
    }
    const noticed = () => repo.json('status').markers.flatMap(({ branch, notices }) => notices.map(() => branch));
    assert.equal(noticed().sort(), ['kept', 'merged']);
    repo.git('merge', '-q', '--no-ff', '--no-edit', 'merged');
    repo.git('push', '-q');
    assert.equal(noticed(), ['kept']);
  }),
);

test.run();
