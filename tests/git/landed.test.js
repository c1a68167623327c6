import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadConfig } from '../../lib/config/load-config.ts';
import { baseTips, findBase } from '../../lib/git/base.ts';
import { compareWithTrunks } from '../../lib/git/landed.ts';
import { readRefs } from '../../lib/git/refs.ts';
import { requireRepo } from '../../lib/git/repo.ts';
import { standing } from '../../lib/git/standing.ts';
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
const undoTopic = (repo) => onTopic(repo, () => repo.git('revert', '--no-edit', 'main..topic'));
function renameLater(repo) {
  repo.git('mv', 'new.txt', 'renamed.txt');
  repo.git('commit', '-q', '-m', 'Rename');
}

const edit = (changes) => (repo) => repo.commit({ 'code.txt': lines(changes) });
const squashNearby = (repo) => {
  edit({ 7: 'main' })(repo);
  squash(repo);
};
const revertSquash = (repo) => repo.git('revert', '--no-edit', ':/^Squashed');

function revertWithMore(repo) {
  repo.git('revert', '--no-commit', 'HEAD');
  repo.commit({ 'other.txt': 'rolled back\n' });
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
  ['a squash beside a nearby edit, whose own line was then edited', true, squashNearby, editLater],
  ['a squash beside a nearby edit that was reverted', false, squashNearby, revert],
  ['a squash beside a nearby edit that was reverted, then edited', false, squashNearby, revert, editLater],
  ['a squash that was reverted beside a nearby edit', false, squash, edit({ 5: 'topic', 7: 'main' }), revertSquash],
  ['a squash that was reverted along with other work', false, squash, revertWithMore],
  ['a squash whose revert was reverted', true, squashNearby, revert, revert, editLater],
  ['a squash of a branch that had merged the base', true, mergeBase, squash, editLater],
  ['a squash after which the branch merged the base', true, squash, mergeBase],
  ['a squash after which the branch merged the base twice', true, squash, mergeBase, editLater, mergeBase],
  ['a squash after which the branch merged the base, which then moved', true, squash, mergeBase, editLater],
  ['a new commit after the squash and a merge of the base', false, squash, mergeBase, commitMore({ 'more.txt': 'x' })],
  ['a branch that undid its own work and merged the base', false, undoTopic, mergeBase],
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
    const tip = repo.commit({ 'new.txt': 'more\n' });
    const [topic, again] = repo.git('rev-parse', 'topic', 'again').split('\n');
    assert.equal(
      Object.fromEntries((await compareWithTrunks(repo.path('.git'), [topic, again, squashed], [tip])).landed),
      {
        [squashed]: 'merged',
        [topic]: 'rewritten',
      },
    );
  }),
);

test(
  'the same edit in another place, or a move of lines that was reverted, has not landed',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.commit({ 'code.txt': lines({ 5: 'twin', 20: 'twin' }), 'list.txt': lines() });
    repo.git('branch', 'topic');
    repo.git('switch', '-q', '-c', 'move');
    repo.commit({ 'list.txt': lines({ 1: 'line 2', 2: 'line 1' }) });
    onTopic(repo, () => repo.commit({ 'code.txt': lines({ 5: 'fixed', 20: 'twin' }) }));
    repo.commit({ 'code.txt': lines({ 5: 'twin', 20: 'fixed' }) });
    assert.is((await stand(repo)).landed, false);
    repo.git('cherry-pick', 'move');
    revert(repo);
    assert.is((await stand(repo, 'move')).landed, false);
  }),
);

test(
  'a new file that was squashed and then renamed is not taken for reverted',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.git('branch', 'topic');
    commitMore({ 'new.txt': lines() })(repo);
    squash(repo);
    renameLater(repo);
    assert.is((await stand(repo)).landed, true);
  }),
);

/** As the commands ask it: against the base that the refs and `gate.base` give. */
async function standOnBase(repo, branch, configured) {
  const here = requireRepo(repo.dir);
  const [refs, config] = await Promise.all([readRefs(here), loadConfig(here)]);
  const tips = baseTips(findBase(refs, { ...config, base: configured }), branch);
  return standing(cloneOf(repo), repo.git('rev-parse', branch), tips);
}

/** Does `work` on a remote's copy of main, which starts from the local one. */
function onRemote(repo, remote, work) {
  repo.git('config', `remote.${remote}.fetch`, `+refs/heads/*:refs/remotes/${remote}/*`);
  repo.git('switch', '-q', '--detach', 'main');
  work(repo);
  repo.git('update-ref', `refs/remotes/${remote}/main`, 'HEAD');
  repo.git('switch', '-q', 'main');
}

test(
  'in a fork, work has landed once the branch that main tracks holds it',
  inWorld(async (world) => {
    const repo = forked(world);
    onRemote(repo, 'origin', () => {});
    onRemote(repo, 'upstream', squash);
    assert.is((await standOnBase(repo, 'topic')).landed, false);
    repo.git('branch', '-q', '--set-upstream-to=upstream/main');
    assert.equal(await standOnBase(repo, 'topic'), { ahead: 2, behind: 2, landed: true });
  }),
);

test(
  'a hotfix on main has landed while the base is develop, which alone gives distance and conflicts',
  inWorld(async (world) => {
    const repo = forked(world);
    repo.git('branch', 'develop', 'main~');
    editLater(repo);
    assert.equal(await standOnBase(repo, 'topic', 'develop'), { ahead: 2, behind: 0, landed: false });
    revert(repo);
    onRemote(repo, 'origin', () => {});
    squash(repo);
    assert.equal(await standOnBase(repo, 'topic', 'develop'), { ahead: 2, behind: 0, landed: true });
    assert.is((await standOnBase(repo, 'main', 'develop')).landed, false, 'main is ahead of its remote');
  }),
);

test(
  'a copy of the base that is behind hides no revert and raises no conflict',
  inWorld(async (world) => {
    const repo = forked(world);
    squash(repo);
    onRemote(repo, 'origin', revert);
    assert.equal(await standOnBase(repo, 'topic'), { ahead: 2, behind: 3, landed: false });
    repo.git('reset', '-q', '--hard', 'HEAD~');
    editLater(repo);
    onRemote(repo, 'origin', revert);
    assert.equal(await standOnBase(repo, 'topic'), { ahead: 2, behind: 3, landed: false });
  }),
);

test(
  'conflicts with each of two diverged copies of the base are named',
  inWorld(async (world) => {
    const repo = forked(world);
    onRemote(repo, 'origin', editLater);
    repo.commit({ 'new.txt': 'other\n' });
    assert.equal((await standOnBase(repo, 'topic')).conflicts, ['code.txt', 'new.txt']);
  }),
);

test(
  'a file that merges by union, or as text under a driver, is no conflict',
  inWorld(async (world) => {
    const repo = forked(world);
    repo.git('config', 'merge.mine.driver', `touch ${world.path('ran')}`);
    repo.commit({ 'code.txt': lines({ 20: 'main' }), 'new.txt': 'other\n', '.gitattributes': '* merge=mine\n' });
    assert.equal((await stand(repo)).conflicts, ['new.txt']);
    repo.commit({ '.gitattributes': '* merge=mine\nnew.txt merge=union\n' });
    assert.is((await stand(repo)).conflicts, undefined);
    assert.not(existsSync(world.path('ran')));
  }),
);

test.run();
