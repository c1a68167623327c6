import { existsSync, renameSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { governedClone, hints, waiting, worked } from './night.js';

// What people do to branches, worktrees and the remote between a session's end and the morning's board.

const swept = (repo) => repo.json('sweep', '--landed').worktrees.filter(({ action }) => action === 'remove').length;

async function finished(repo, ...work) {
  const session = worked(repo, ...work);
  await session.end();
  return session;
}

test(
  'a question is answered by the landing of its own commits, and not by a pull, on the board and in sweep alike',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const puller = startSession(repo.worktree('puller'));
    repo.commit({ 'news.txt': 'x' });
    puller.repo.git('rebase', '-q', 'main');
    puller.declare('ask', '-m', 'Which one?');
    await puller.end();
    const worker = await finished(repo, 'worker', 'ask', '-m', 'Like this?');
    assert.equal([waiting(repo).sort(), swept(repo)], [[puller.id, worker.id].sort(), 0]);

    repo.git('merge', '-q', 'worker');
    assert.equal([waiting(repo), swept(repo)], [[puller.id], 1]);
  }),
);

test(
  'a row follows its branch to a new name, which stays private until it is pushed',
  inWorld(async (world) => {
    const { repo, remote } = governedClone(world);
    const session = await finished(repo, 'one', 'merge');
    repo.git('push', '-q', 'origin', 'one');
    repo.gate('sync');
    repo.git('branch', '-m', 'one', 'between');
    repo.git('branch', '-m', 'between', 'secret/one');
    repo.gate('sync');
    const { branch, ready } = remote.notes().find(({ id }) => id === session.id);
    assert.equal([branch, ready], ['one', true]);
    assert.equal([session.row().branch, session.row().ready], ['secret/one', true]);

    repo.git('branch', '-m', 'secret/one', 'feat/one');
    assert.match(repo.gate('show', 'feat/one').stdout, /State +ready/);
    assert.equal(waiting(repo), [session.id]);
  }),
);

test(
  "work that was squashed with a reviewer's change to the same line has landed, if this clone has that change",
  inWorld(async (world) => {
    const { repo, remote } = governedClone(world);
    const session = await finished(repo, 'one', 'merge');
    session.repo.git('push', '-q', '-u', 'origin', 'one');
    const reviewer = world.clone(remote, 'reviewer');
    reviewer.git('switch', '-q', 'one');
    reviewer.commit({ 'one.txt': 'better' });
    reviewer.git('switch', '-q', 'main');
    reviewer.git('push', '-q', 'origin', 'one');
    repo.git('fetch', '-q');
    assert.equal([session.row().ready, swept(repo)], [true, 0]);

    reviewer.commit({ 'one.txt': 'better' }, 'The squash');
    reviewer.git('push', '-q', 'origin', 'main');
    repo.git('fetch', '-q');
    assert.equal([session.row().settled, swept(repo)], ['landed', 1]);
    assert.match(repo.gate('declare', 'merge', '--session', session.id).stderr, 'already landed');

    reviewer.git('push', '-q', 'origin', ':one');
    repo.git('fetch', '-q', '--prune');
    assert.match(session.row().reason, /conflicts with the base.*or was merged with changes/);
  }),
);

test(
  "a teammate can go on with a session's branch as resume says, and their drop clears its owner's board",
  inWorld(async (world) => {
    const { repo, remote } = governedClone(world);
    const session = await finished(repo, 'one', 'merge');
    repo.git('push', '-q', 'origin', 'one');
    repo.gate('sync');
    const mate = world.clone(remote, 'mate');
    mate.gate('sync');
    assert.match(mate.gate('resume', 'one').stderr, 'git gate run --worktree one');
    mate.gate('drop', 'one', '--yes');
    mate.gate('sync');
    repo.gate('sync');
    assert.equal([waiting(repo), session.row().settled], [[], 'dropped']);

    const { stdout, stderr } = mate.gate('run', '--worktree', 'one', '--', 'git', 'rev-parse', 'HEAD', '@{upstream}');
    assert.equal(stdout.split('\n').slice(0, 2), [session.head, session.head]);
    assert.match(stderr, '"one" goes on from "origin/one", 1 commit ahead');
    assert.not.match(stderr, 'recorded as done');
  }),
);

test(
  'run takes neither a branch of the remote that has been merged, nor a worktree whose name only ends alike',
  inWorld((world) => {
    const { repo } = governedClone(world);
    const old = repo.worktree('old', '--detach');
    repo.git('push', '-q', 'origin', `${old.commit({ 'login.txt': 'x' })}:refs/heads/login`);
    const head = repo.commit({ 'login.txt': 'x' }, 'The squash');
    repo.gate('run', '--worktree', 'fix/login', '--', 'true');
    const { stdout } = repo.gate(
      'run',
      '--worktree',
      'login',
      '--',
      'git',
      'rev-parse',
      'HEAD',
      '--abbrev-ref',
      'HEAD',
    );
    assert.equal(stdout.split('\n').slice(0, 2), [head, 'login']);
  }),
);

test(
  'restore brings back the row of a worktree that had been moved',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = await finished(repo, 'one', 'merge');
    repo.git('worktree', 'move', session.repo.dir, world.path('elsewhere'));
    repo.gate('drop', 'one', '--yes');
    assert.equal(waiting(repo), []);
    repo.gate('restore', 'one');
    assert.equal(waiting(repo), [session.id]);
  }),
);

test(
  'after the clone is renamed, nothing forgets its worktrees, and each command names the repair',
  inWorld(async (world) => {
    const { repo: before } = governedClone(world);
    const session = await finished(before, 'one', 'merge');
    renameSync(before.dir, world.path('renamed'));
    const repo = new Repo(world, world.path('renamed'));
    for (const args of [
      ['status'],
      ['doctor'],
      ['sweep'],
      ['drop', 'one', '--yes'],
      ['resume', 'one'],
      ['run', '--worktree', 'one', '--', 'true'],
    ]) {
      const { stdout, stderr } = repo.gate(...args);
      assert.match(stdout + stderr, '`git worktree repair`', args.join(' '));
    }
    assert.ok(existsSync(repo.path('.git/worktrees/one')));
    repo.git('worktree', 'repair');
    assert.equal(
      [repo.session(session.id).ready, repo.json('status').warnings.join().includes('repair')],
      [true, false],
    );
  }),
);

test(
  "after the remote's default branch is renamed, the board names the command that shows merged work as landed",
  inWorld(async (world) => {
    const { repo, remote } = governedClone(world);
    const session = await finished(repo, 'one', 'merge');
    remote.git('branch', '-m', 'main', 'trunk');
    repo.git('push', '-q', 'origin', 'one:trunk');
    repo.git('fetch', '-q', '--prune');
    const [, command] = /`git (remote set-head .*)`/.exec(repo.gate('status').stdout);
    repo.git(...command.split(' '));
    assert.is(session.row().settled, 'landed');
    assert.not.match(repo.gate('status').stdout, 'set-head');
  }),
);

test(
  'the advised merge lands a branch that has the name of a tag',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = await finished(repo, 'v2', 'merge');
    repo.git('tag', 'v2', 'main');
    repo.run('sh', ['-c', hints(repo.gate('status')).find((hint) => hint.includes(' merge '))]);
    assert.is(session.row().settled, 'landed');
  }),
);

test(
  'a row follows a renamed branch that was then amended and left, or whose old name went to another',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const [amended, replaced] = [await finished(repo, 'one', 'merge'), await finished(repo, 'two', 'merge')];
    amended.repo.git('branch', '-m', 'fix/one');
    amended.repo.git('commit', '-q', '--amend', '-m', 'Reworded');
    amended.repo.git('switch', '-q', '--detach', 'main');
    replaced.repo.git('branch', '-m', 'two-old');
    replaced.repo.git('switch', '-q', '-c', 'two', 'main');
    assert.equal(
      [amended, replaced].map((one) => [one.row().branch, one.row().needsHuman]),
      [
        ['fix/one', true],
        ['two-old', true],
      ],
    );
  }),
);

test(
  'restore brings back the debt of a worktree that a session only made',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = startSession(repo);
    session.turnWith(() => repo.worktree('helper').write({ 'left.txt': 'x' }));
    await session.end();
    const inDebt = () =>
      repo
        .json('status')
        .markers.filter(({ state }) => state === 'debt')
        .map(({ branch }) => branch);
    assert.equal(inDebt(), ['helper']);
    repo.gate('drop', 'helper', '--yes');
    assert.equal(inDebt(), []);
    repo.gate('restore', 'helper');
    assert.equal(inDebt(), ['helper']);
  }),
);

test.run();
