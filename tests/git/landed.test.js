import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { landings, standing } from '../../lib/git/landed.ts';
import { inWorld } from '../helpers/world.js';

const lines = (changes = {}) => Array.from({ length: 30 }, (_, at) => `${changes[at] ?? `line ${at}`}\n`).join('');
const cloneOf = (repo) => ({ commonDir: repo.path('.git') });
const stand = (repo, name = 'topic', base = 'main') =>
  standing(cloneOf(repo), repo.git('rev-parse', name), [repo.git('rev-parse', base)]);

function onTopic(repo, work) {
  repo.git('switch', '-q', 'topic');
  work();
  repo.git('switch', '-q', 'main');
}

/** Two commits on `topic`, and one on `main` since it forked. */
function forked(world, init) {
  const repo = world.repo('repo', { init });
  repo.commit({ 'code.txt': lines() });
  repo.git('branch', 'topic');
  onTopic(repo, () => {
    repo.commit({ 'code.txt': lines({ 5: 'topic' }) });
    repo.commit({ 'new.txt': 'new\n', 'image.bin': '\0one' });
  });
  repo.commit({ 'other.txt': 'other\n' });
  return repo;
}

function squash(repo) {
  repo.git('merge', '-q', '--squash', 'topic');
  repo.git('commit', '-q', '-m', 'Squashed');
}
const rebase = (repo) => repo.git('cherry-pick', 'main..topic');
const editLater = (repo) => repo.commit({ 'code.txt': lines({ 5: 'edited again' }) });
const commitMore = (files) => (repo) => onTopic(repo, () => repo.commit(files));
const revert = (repo) => repo.git('revert', '--no-edit', 'HEAD');
const mergeBase = (repo) => onTopic(repo, () => repo.git('merge', '-q', '--no-edit', 'main'));
function renameLater(repo) {
  repo.git('mv', 'new.txt', 'renamed.txt');
  repo.git('commit', '-q', '-m', 'Rename');
}

const CASES = [
  ['an unmerged branch', false],
  ['an ancestor', true, (repo) => repo.git('merge', '-q', '--no-edit', 'topic')],
  ['a rebase', true, rebase],
  ['a rebase with later edits on the base', true, rebase, editLater],
  ['half a rebase', false, (repo) => repo.git('cherry-pick', 'topic~'), editLater],
  ['a squash', true, squash],
  ['a squash with later edits on the base', true, squash, editLater],
  ['a squash whose file was then renamed', true, squash, renameLater],
  ['a squash beside a nearby edit', true, (repo) => repo.commit({ 'code.txt': lines({ 7: 'main' }) }), squash],
  ['a squash of a branch that had merged the base', true, mergeBase, squash, editLater],
  ['a squash that was reverted', false, squash, revert],
  ['a rebase that was reverted in part', false, rebase, revert],
  ['a new commit after the squash', false, squash, commitMore({ 'more.txt': 'more\n' })],
  ['a new commit after the squash and later edits', false, squash, editLater, commitMore({ 'new.txt': 'more\n' })],
  ['a new binary after the squash', false, squash, editLater, commitMore({ 'image.bin': '\0two' })],
  ['new indentation after the squash', false, squash, editLater, commitMore({ 'new.txt': '  new\n' })],
];

for (const [name, expected, ...steps] of CASES) {
  test(
    `${name} has ${expected ? '' : 'not '}landed`,
    inWorld(async (world) => {
      const repo = forked(world);
      for (const step of steps) step(repo);
      assert.is((await stand(repo)).landed, expected);
    }),
  );
}

test(
  'counts both ways, writes no object, and reads SHA-256',
  inWorld(async (world) => {
    const repo = forked(world, ['--object-format=sha256']);
    const objects = repo.git('count-objects');
    assert.equal(await stand(repo), { ahead: 2, behind: 1, landed: false });
    assert.is(repo.git('count-objects'), objects);
    squash(repo);
    editLater(repo);
    assert.equal(await stand(repo), { ahead: 2, behind: 3, landed: true });
  }),
);

test(
  'a merge driver that drops the change does not make it landed',
  inWorld(async (world) => {
    const repo = forked(world);
    repo.git('config', 'merge.ours.driver', 'true');
    repo.write({ '.git/info/attributes': '* merge=ours\n' });
    repo.commit({ 'code.txt': lines({ 20: 'main' }), 'new.txt': 'new\n', 'image.bin': '\0one' });
    assert.is((await stand(repo)).landed, false);
  }),
);

test(
  'a shallow clone proves what it can see and no more',
  inWorld(async (world) => {
    const repo = forked(world);
    squash(repo);
    const shallow = (depth) =>
      world.clone(`file://${repo.dir}`, `depth${depth}`, '--no-single-branch', `--depth=${depth}`);
    assert.is((await stand(shallow(1), 'origin/topic')).landed, false);
    assert.is((await stand(shallow(3), 'origin/topic')).landed, true);
  }),
);

test(
  'in a batch, a patch from before a branch forked does not count for it',
  inWorld(async (world) => {
    const repo = forked(world);
    squash(repo);
    const squashed = repo.git('rev-parse', 'HEAD');
    editLater(repo);
    repo.git('rm', '-q', 'new.txt', 'image.bin');
    repo.commit({ 'code.txt': lines() });
    repo.git('switch', '-q', '-c', 'again');
    repo.git('cherry-pick', squashed);
    repo.git('switch', '-q', 'main');
    const tip = repo.commit({ 'other.txt': 'more\n' });
    const [topic, again] = repo.git('rev-parse', 'topic', 'again').split('\n');
    assert.equal(Object.fromEntries(await landings(cloneOf(repo), [topic, again, squashed], [tip])), {
      [squashed]: 'merged',
      [topic]: 'rewritten',
    });
  }),
);

test.run();
