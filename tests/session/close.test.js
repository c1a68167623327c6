import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { standing } from '../helpers/governed.js';
import { wired } from '../helpers/installed.js';
import { inWorld } from '../helpers/world.js';

/** A governed session on `main`, in the middle of a turn. `declare` is a tool call of its own. */
function inTurn(world) {
  const { repo, open } = wired({ repo: () => world.clone(world.remote(), 'clone') }, '--govern');
  const session = open();
  session.prompt();
  const declareIn = (where, ...args) =>
    session.call(() => where.with(session.shell.env).gate('declare', ...args), { command: 'git gate declare' });
  return { repo, session, declareIn, declare: (...args) => declareIn(repo, ...args) };
}

test(
  'close is refused over a branch that the session pushed and left, until that has landed',
  inWorld((world) => {
    const { repo, session, declare } = inTurn(world);
    session.call(() => {
      repo.git('switch', '-q', '-c', 'feat');
      repo.commit({ 'feat.txt': 'x' });
      repo.git('push', '-q', 'origin', 'feat');
      repo.git('switch', '-q', 'main');
    });
    assert.match(declare('close').stderr, '1 other branch: "feat"');
    repo.commit({ 'feat.txt': 'x' }, 'The squash');
    assert.is(declare('close').code, 0);
  }),
);

test(
  "close is refused over files and commits in a worktree that the session made, and not over a person's",
  inWorld((world) => {
    const { repo, session, declare } = inTurn(world);
    const mine = repo.worktree('mine');
    mine.commit({ 'mine.txt': 'x' });
    mine.write({ 'draft.txt': 'x' });
    session.call(() => {}, { command: `ls ${mine.dir}` });
    assert.is(declare('close').code, 0);

    const side = session.call(() => repo.worktree('side'));
    session.call(() => side.write({ 'side.txt': 'x' }));
    assert.match(declare('close').stderr, /1 uncommitted file in other worktrees: ".*side.txt"/);
    session.call(() => side.commit({ 'side.txt': 'x' }));
    assert.match(declare('close').stderr, '1 other branch: "side"');
  }),
);

test(
  "a claim that is made in a person's worktree is about it once the session has committed there",
  inWorld((world) => {
    const { repo, session, declareIn } = inTurn(world);
    const mine = repo.worktree('mine');
    mine.commit({ 'mine.txt': 'x' });
    assert.match(declareIn(mine, 'merge').stderr, '0 commits ahead');
    session.call(() => mine.commit({ 'agent.txt': 'x' }), { command: `cd ${mine.dir} && git commit` });
    assert.is(declareIn(mine, 'merge').code, 0);
    assert.equal([session.row().branch, session.row().ready], ['mine', true]);
  }),
);

test(
  'close holds after the branch has merged the base that squashed it, and merge does not',
  inWorld((world) => {
    const { repo, session, declare } = inTurn(world);
    const base = repo.worktree('base', '--detach');
    session.call(() => {
      repo.git('switch', '-q', '-c', 'feat');
      repo.commit({ 'feat.txt': 'x' });
    });
    base.commit({ 'feat.txt': 'x' }, 'The squash');
    base.git('push', '-q', 'origin', 'HEAD:main');
    session.call(() => repo.git('merge', '-q', '--no-edit', 'origin/main'));
    assert.match(declare('merge').stderr, 'already landed');
    assert.is(declare('close').code, 0);
  }),
);

test(
  'close holds on a branch with only the commits that it was cut with, and nobody is asked to land those',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('switch', '-q', '-c', 'mine');
    repo.commit({ 'mine.txt': 'x' });
    assert.match(
      repo.gate('run', '--worktree', 'audit', '--', 'git', 'gate', 'declare', 'close').stdout,
      'Declared close',
    );
    assert.is(repo.gate('status', '--short').stdout, '');
  }),
);

test(
  'an agent that goes back on its merge with a declaration that is refused is no longer ready, but keeps a question',
  inWorld((world) => {
    const { repo, session, declare } = inTurn(world);
    session.call(() => {
      repo.git('switch', '-q', '-c', 'feat');
      repo.commit({ 'feat.txt': 'x' });
    });
    assert.is(declare('merge').code, 0);
    assert.is(repo.gate('declare', 'close', '--session', session.id).code, 1);
    assert.equal(standing(session), ['awaiting', 'merge', true]);

    assert.is(declare('park', '-m', 'Do not merge yet').code, 1);
    assert.not.ok(session.row().ready);
    assert.match(session.stop().block, 'park does not hold');

    declare('ask', '-m', 'Which one?');
    assert.is(declare('close').code, 1);
    assert.equal(standing(session), ['asking', 'ask', false]);
  }),
);

test.run();
