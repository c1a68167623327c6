import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { standing } from '../helpers/governed.js';
import { Installed } from '../helpers/installed.js';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';

function working(world) {
  const repo = world.repo();
  repo.gate('init', '--agent', 'claude', '--govern');
  const session = new Installed(repo);
  session.start();
  return { repo, session };
}

const ADD = 'git worktree add ../side';
const WAYS = {
  'a command': (session) => session.tool(ADD),
  "a subagent's command": (session) => session.tool(ADD, { agent_id: 'a1' }),
  'its own tool': (session) => session.hook('PreToolUse', { tool_name: 'EnterWorktree', tool_input: {} }),
  'an isolated subagent': (session) =>
    session.hook('PreToolUse', { tool_name: 'Agent', tool_input: { isolation: 'worktree' } }),
};

for (const [way, announce] of Object.entries(WAYS)) {
  test(
    `what a killed session left in a worktree that it made by ${way} is told`,
    inWorld(async (world) => {
      const { repo, session } = working(world);
      announce(session);
      repo.worktree('side').write({ 'left.txt': 'x' });
      await session.kill();
      assert.match(startSession(repo).inherited, /Not yours.*side.*left\.txt/s);
    }),
  );
}

test(
  "a worktree that a person makes beside a session, or that an open one may have made, is not that session's",
  inWorld(async (world) => {
    const { repo, session } = working(world);
    repo.worktree('mine').write({ 'draft.txt': 'x' });
    const other = new Installed(repo);
    other.start();
    for (const one of [session, other]) one.tool(ADD);
    repo.worktree('side').write({ 'left.txt': 'x' });
    await session.end();
    assert.is(repo.gate('status', '--strict').code, 0);
    await other.end();
    const owing = repo.json('status').markers.filter(({ state }) => state === 'debt');
    assert.equal(
      owing.map(({ branch }) => branch),
      ['side'],
    );
  }),
);

test(
  'an agent with no hooks answers for any worktree that appears while it runs',
  inWorld((world) => {
    const { stderr } = world.repo().gate('run', '--', 'sh', '-c', `${ADD} -q && touch ../side/left.txt`);
    assert.match(stderr, /Debt in .*side.*left\.txt/s);
  }),
);

test(
  'a declaration in a worktree that the session made is about that one, and the first is still checked',
  inWorld(async (world) => {
    const { repo, session } = working(world);
    const theirs = repo.worktree('theirs');
    session.tool(ADD);
    const side = repo.worktree('side');
    for (const tree of [theirs, side]) tree.commit({ 'work.txt': 'x' });
    repo.write({ 'left.txt': 'x' });
    assert.is(theirs.with(session.shell.env).gate('declare', 'merge').code, 1);
    assert.is(side.with(session.shell.env).gate('declare', 'merge').code, 0);
    assert.is(session.stop().stdout, '');
    await session.end();
    assert.equal([...standing(session), session.row().branch], ['awaiting', 'merge', true, 'side']);
    assert.is(repo.marker().state, 'debt');
  }),
);

for (const [what, steps, expected] of [
  ['lands its work', 'git merge -q side', 'close'],
  ['lands its work and deletes the branch', 'git merge -q side; git update-ref -d refs/heads/side', 'close'],
  ['has not landed its work', 'true', 'ask'],
]) {
  test(
    `a session that ${what} and removes its own worktree ends as ${expected}`,
    inWorld((world) => {
      const repo = world.repo();
      const tidy = `git commit -qm Work --allow-empty; here=$PWD; cd ${repo.dir}; ${steps}; git worktree remove -f $here`;
      const { stderr } = repo.gate(
        'run',
        '--worktree',
        'side',
        '--',
        'sh',
        '-c',
        `${tidy}; git gate declare close; true`,
      );
      assert.not.match(stderr, 'failed');
      const [{ proposal, ended }] = repo.json('status').sessions;
      assert.equal([proposal, typeof ended, repo.errors()], [expected, 'number', '']);
    }),
  );
}

test.run();
