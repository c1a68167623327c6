import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { stateWordOf } from '../../lib/board/attention.ts';
import { hints } from '../board/night.js';
import { startSession } from '../helpers/stand-in.js';
import { DAY, inWorld, later } from '../helpers/world.js';
import { gateOk, markersOf, member, openWork, script, sharing, work } from '../sync/team.js';

const waitingOn = (repo) =>
  repo
    .json('status')
    .sessions.filter(({ needsHuman }) => needsHuman)
    .map((row) => `${stateWordOf(row)} ${row.branch}`)
    .sort();

/** One turn, which commits on the branch and declares `merge`. */
function task(session, branch, ...switchFlags) {
  const { repo } = session;
  session.prompt();
  session.call(() => {
    repo.git('switch', '-q', ...(switchFlags.length > 0 ? switchFlags : ['-c', branch, 'main']));
    repo.commit({ [`${branch}-${session.turn}.txt`]: 'x' });
  });
  assert.is(session.declare('merge', '-m', `About ${branch}`).code, 0);
  assert.not.ok(session.stop().block);
}

function governedIn(repo) {
  repo.git('config', 'gate.govern', 'true');
  return startSession(repo);
}

test(
  'each branch that one session has called ready keeps a row, and is no debt, until it lands or is dropped',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = governedIn(repo);
    for (const branch of ['one', 'two', 'three']) task(session, branch);
    assert.equal(waitingOn(repo), ['ready one', 'ready three', 'ready two']);
    assert.match(gateOk(repo, 'show', 'one'), 'About one');
    await session.end();
    assert.equal(repo.findings(), {});

    repo.git('branch', '-f', 'main', 'one');
    gateOk(repo, 'drop', 'two', '--yes');
    assert.equal(waitingOn(repo), ['ready three']);
    gateOk(repo, 'restore', 'two');
    assert.equal(waitingOn(repo), ['ready three', 'ready two']);
    assert.is(repo.errors(), '');
  }),
);

test(
  'a branch that the session returns to, or renames, has one row',
  inWorld((world) => {
    const repo = world.repo();
    const session = governedIn(repo);
    task(session, 'one');
    task(session, 'two');
    task(session, 'one', 'one');
    assert.equal(waitingOn(repo), ['ready one', 'ready two']);
    repo.git('branch', '-m', 'one', 'renamed');
    task(session, 'renamed', 'renamed');
    assert.equal(waitingOn(repo), ['ready renamed', 'ready two']);
  }),
);

test(
  'the team sees both pushed branches of a session, and one that was only cut from them is not published under their name',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const session = await work(a, 'one');
    session.declare('merge');
    session.stop();
    task(session, 'two');
    a.git('push', '-q', 'origin', 'two');
    await world.workersDone();
    const b = member(world, remote, 'b');
    assert.equal(openWork(b, 'fetch'), ['ready one', 'ready two']);

    session.prompt();
    session.call(() => {
      a.git('switch', '-q', '-c', 'private');
      a.write({ 'left.txt': 'x' });
    });
    await session.end();
    assert.equal(
      markersOf(remote)
        .filter(({ state }) => state === 'debt')
        .map(({ branch }) => branch),
      [undefined],
    );
  }),
);

test(
  'a claim that was taken back leaves its branch as unlanded, and a question there takes the place of its row',
  inWorld((world) => {
    const repo = world.repo();
    const session = governedIn(repo);
    const ask = (work) => {
      session.prompt();
      session.call(work);
      session.declare('ask', '-m', 'Do not merge this');
      session.stop();
    };
    task(session, 'one');
    ask(() => {});
    task(session, 'two');
    assert.equal(waitingOn(repo), ['ready two', 'unlanded one']);
    task(session, 'three');
    session.prompt();
    session.call(() => repo.git('switch', '-q', 'two'));
    session.declare('done');
    ask(() => {});
    assert.equal(waitingOn(repo), ['asking two', 'ready three', 'unlanded one']);
  }),
);

test(
  'close holds beside a branch that keeps its row, which is judged by that branch and put away as the board says',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = governedIn(repo);
    task(session, 'one');
    session.prompt();
    session.call(() => repo.git('switch', '-q', 'main'));
    assert.is(session.declare('close').code, 0);
    await session.end();
    assert.equal(waitingOn(repo), ['ready one']);
    assert.match(repo.gate('declare', 'close', '--session', `1-${session.id}`).stderr, '1 commit has not landed');
    repo.run('sh', ['-c', `${hints(repo.gate('show', 'one')).at(-1)} --yes`]);
    assert.equal(waitingOn(repo), []);
  }),
);

test(
  "a person's branch gets no row from a resume or a turn on it, and a worktree's name means its first branch",
  inWorld(async (world) => {
    const repo = world.repo();
    const side = repo.worktree('one');
    const session = governedIn(side);
    task(session, 'one', 'one');
    await session.end();
    side.git('switch', '-q', '-c', 'mine', 'main');
    side.commit({ 'mine.txt': 'x' });
    const resumed = startSession(side, { id: session.id, source: 'resume' });
    resumed.prompt();
    resumed.stop();
    resumed.stop({ stop_hook_active: true });
    task(resumed, 'two');
    assert.equal(waitingOn(repo), ['ready one', 'ready two']);
    assert.match(gateOk(repo, 'show', 'one'), 'About one');
  }),
);

test(
  "dropping a worktree's last branch leaves the unlanded work of an earlier session there on the board",
  inWorld(async (world) => {
    const repo = world.repo();
    const side = repo.worktree('side', '--detach');
    const first = governedIn(side);
    first.prompt();
    first.call(() => {
      side.git('switch', '-q', '-c', 'one');
      side.commit({ 'one.txt': 'x' });
    });
    first.declare('ask', '-m', 'Like this?');
    await first.end();
    const second = governedIn(side);
    task(second, 'two');
    await second.end();
    gateOk(repo, 'drop', 'two', '--yes');
    assert.equal(waitingOn(repo), ['unlanded one']);
  }),
);

/** A finished session in the worktree `one`, which has called `one` and then `two` ready. */
async function twoTasks(world) {
  const repo = world.repo();
  const session = governedIn(repo.worktree('one'));
  task(session, 'one', 'one');
  task(session, 'two');
  await session.end();
  return { repo, session, branches: () => repo.git('branch', '--format=%(refname:short)').split('\n') };
}

for (const [when, env] of [
  ['today', {}],
  ['when the board no longer lists it', later(2 * DAY)],
])
  test(
    `dropping a landed branch ${when} leaves the other work in the worktree that is named after it`,
    inWorld(async (world) => {
      const { repo, branches } = await twoTasks(world);
      repo.git('merge', '-q', 'one');
      gateOk(repo.with(env), 'drop', 'one', '--yes');
      assert.equal([branches(), waitingOn(repo)], [['main', 'two'], ['ready two']]);
    }),
  );

for (const names of [
  ['two', 'one'],
  ['one', 'two'],
])
  for (const first of names)
    test(
      `branches dropped in the order ${names} are each restored by the command that drop printed, ${first} first`,
      inWorld(async (world) => {
        const { repo, branches } = await twoTasks(world);
        const undo = new Map(
          names.map((name) => [name, /`(git gate restore .*)`/.exec(gateOk(repo, 'drop', name, '--yes'))[1]]),
        );
        assert.equal(branches(), ['main']);
        repo.run('sh', ['-c', undo.get(first)]);
        assert.equal(waitingOn(repo), [`ready ${first}`]);
        repo.run('sh', ['-c', undo.get(names.find((name) => name !== first))]);
        assert.equal(waitingOn(repo), ['ready one', 'ready two']);
      }),
    );

test(
  'resume reopens the conversation for its first branch, once the worktree is on that again',
  inWorld(async (world) => {
    const { repo, session } = await twoTasks(world);
    script(repo, '../bin/claude', 'echo "$@"');
    const [, advice] = /`(git -C .* switch one)`/.exec(repo.gate('resume', 'one', '-m', 'Again').stderr);
    repo.run('sh', ['-c', advice]);
    assert.match(repo.gate('resume', 'one', '-m', 'Again').stdout, new RegExp(`${session.id}.*Again`));
  }),
);

test.run();
