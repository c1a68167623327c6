// What the gate reads and writes in git's files by itself is held here against what git makes of the same.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { userConfig } from '../../lib/git/config.ts';
import { distance } from '../../lib/git/distance.ts';
import { buildCommit } from '../../lib/git/objects.ts';
import { refFiles } from '../../lib/git/ref-files.ts';
import { readRefs, refsFromGit } from '../../lib/git/refs.ts';
import { requireRepo } from '../../lib/git/repo.ts';
import { buildSnapshot } from '../../lib/git/snapshot.ts';
import { upstreamOf } from '../../lib/git/upstreams.ts';
import { inWorld } from '../helpers/world.js';

const DIRECTORIES = ['refs/heads/', 'refs/remotes/', 'refs/gate/remotes/'];
const NAMES = ['a', 'a/b/c', 'a-b', 'side', 'alias', 'empty', 'main 2', 'main.lock', '../../HEAD', 'nothing'];

/** Single refs come first, so that they are not answered from a list. */
const listed = ({ tips, branch, head }) => ({
  single: [...NAMES.map((name) => `refs/heads/${name}`), 'refs/notes/gate'].map((ref) => tips.get(ref)),
  all: DIRECTORIES.flatMap((directory) => tips.entries(directory)).map((entry) => [...entry, tips.targetOf(entry[0])]),
  position: [branch, head],
});

async function assertSameRefs(repo, what) {
  const here = requireRepo(repo.dir);
  assert.equal(listed(await readRefs(here)), listed(await refsFromGit(here)), what);
}

test(
  'refs are the same as git lists them, loose, packed or odd',
  inWorld(async (world) => {
    const repo = world.clone(world.remote(), 'clone');
    const side = repo.worktree('side');
    for (const name of ['a/b/c', 'a-b', 'Zé', 'a.lock.not']) repo.git('branch', name);
    repo.git('update-ref', 'refs/notes/gate', 'HEAD');
    repo.git('update-ref', 'refs/notes/gateway', 'HEAD');
    repo.git('tag', '-a', '-m', 'One', 'v1');
    const steps = {
      loose: () => {},
      packed: () => repo.git('pack-refs', '--all'),
      'a loose ref over a packed one': () => side.commit({ 'side.txt': 'x' }),
      'a deleted packed ref': () => repo.git('branch', '-D', 'a-b'),
      'a lock': () => repo.write({ '.git/refs/heads/main.lock': 'half' }),
      'a detached HEAD': () => side.git('switch', '-q', '--detach'),
      'a symbolic branch': () => repo.git('symbolic-ref', 'refs/heads/alias', 'refs/heads/side'),
      'HEAD at a symbolic branch': () => side.git('symbolic-ref', 'HEAD', 'refs/heads/alias'),
      'an unborn branch': () => side.git('symbolic-ref', 'HEAD', 'refs/heads/unborn'),
    };
    for (const [what, step] of Object.entries(steps)) {
      step();
      for (const worktree of [repo, side]) await assertSameRefs(worktree, what);
    }
    const oddities = {
      'a symbolic ref to nothing': () => repo.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/x'),
      'an empty file': () => repo.write({ '.git/refs/heads/empty': '' }),
      'a name with a space': () => repo.write({ '.git/refs/heads/main 2': `${repo.git('rev-parse', 'HEAD')}\n` }),
      'a broken ref over a packed one': () => repo.write({ '.git/refs/heads/a/b/c': 'nonsense' }),
      'HEAD as a link': () => repo.git('-c', 'core.preferSymlinkRefs=true', 'switch', '-q', '-c', 'linked'),
    };
    for (const [what, step] of Object.entries(oddities)) {
      step();
      await assertSameRefs(repo, what);
    }
  }),
);

test(
  'each of thousands of packed refs is found, and no other',
  inWorld(async (world) => {
    const repo = world.repo();
    const commits = [repo.git('rev-parse', 'HEAD'), repo.commit({ 'more.txt': 'x' })];
    repo.git('tag', '-a', '-m', 'Peeled', 'annotated');
    const part = fc.string({ unit: fc.constantFrom('a', 'b', '-', '0', 'é', '～', '😀'), minLength: 1, maxLength: 4 });
    const long = `${'x'.repeat(200)}/`.repeat(7);
    const name = fc.tuple(fc.constantFrom(...DIRECTORIES, 'refs/tags/'), part, fc.constantFrom('', '', '', long), part);
    const names = fc.sample(name, { seed: 3, numRuns: 3000 }).map(([top, a, deep, b]) => `${top}${a}/${deep}${b}+`);
    const [made, absent] = [0, 1].map((half) => [...new Set(names)].filter((_, index) => index % 2 === half));
    const targetOf = (ref, index) => (ref.startsWith('refs/tags/') ? 'annotated' : commits[index % 2]);
    for (const refs of [made.filter((ref) => !ref.includes(long)), made]) {
      const input = refs.map((ref, index) => `update ${ref} ${targetOf(ref, index)}\n`).join('');
      assert.is(repo.run('git', ['update-ref', '--stdin'], { input }).code, 0);
      repo.git('pack-refs', '--all');
      await assertSameRefs(repo);
      const files = refFiles(repo.path('.git'));
      for (const line of repo.git('show-ref').split('\n')) assert.is(files.value(line.slice(41)), line.slice(0, 40));
      for (const ref of absent) assert.is(files.value(ref), undefined);
    }
    const [, ...lines] = repo.read('.git/packed-refs').split('\n');
    repo.write({
      '.git/packed-refs': `${lines
        .filter((line) => /^\w/.test(line))
        .reverse()
        .join('\n')}\n`,
    });
    await assertSameRefs(repo, 'in no order');
  }),
);

test(
  'a ref keeps the value that it was first seen with, and one that is packed meanwhile is still found',
  inWorld(async (world) => {
    const repo = world.repo();
    for (const name of ['seen', 'unseen']) repo.git('branch', name);
    const { tips, head: first } = await readRefs(requireRepo(repo.dir));
    assert.equal([tips.get('refs/heads/seen'), tips.get('refs/heads/new')], [first, undefined]);
    repo.commit({ 'more.txt': 'x' });
    for (const name of ['seen', 'new']) repo.git('branch', '-f', name);
    repo.git('pack-refs', '--all');
    assert.is(tips.get('refs/heads/unseen'), first);
    assert.equal(
      tips.entries('refs/heads/'),
      ['main', 'seen', 'unseen'].map((name) => [`refs/heads/${name}`, first]),
    );
  }),
);

test(
  'a branch tracks what git says that it tracks',
  inWorld(async (world) => {
    const repo = world.repo();
    const cases = {
      usual: ['+refs/heads/*:refs/remotes/usual/*'],
      single: ['refs/heads/other:refs/remotes/single/other', '+refs/heads/trunk:refs/remotes/single/trunk'],
      'in.the.middle': ['+refs/heads/t*k:refs/remotes/middle/*/x', '+refs/heads/*:refs/remotes/second/*'],
      unfetched: ['+refs/heads/other/*:refs/remotes/unfetched/*'],
    };
    for (const [name, refspecs] of Object.entries(cases)) {
      repo.git('branch', name);
      for (const refspec of refspecs) repo.git('config', '--add', `remote.${name}.fetch`, refspec);
      repo.git('config', `branch.${name}.remote`, name);
      repo.git('config', `branch.${name}.merge`, 'refs/heads/trunk');
    }
    const settings = await userConfig(requireRepo(repo.dir), '.');
    for (const name of [...Object.keys(cases), 'main'])
      assert.is(
        upstreamOf(settings, name) ?? '',
        repo.git('for-each-ref', '--format=%(upstream)', `refs/heads/${name}`),
      );
  }),
);

const edit = fc.record({
  path: fc.constantFrom('00/a', '00/b', 'ff/a', 'ff/0/deep', 'ff', 'ff.txt', 'ff0', '00'),
  text: fc.option(fc.string({ unit: 'grapheme', maxLength: 20 }), { nil: undefined, freq: 3 }),
});

for (const format of ['sha1', 'sha256']) {
  test(
    `a ${format} snapshot is the commit that fast-import makes, before and after git gc`,
    inWorld(async (world) => {
      const repo = world.repo('repo', { init: [`--object-format=${format}`] });
      const commonDir = repo.path('.git');
      let tree;
      for (const [round, edits] of fc
        .sample(fc.array(edit, { minLength: 1, maxLength: 2 }), { seed: 7, numRuns: 40 })
        .entries()) {
        // One write never names a path and another inside it, or deletes a directory.
        const plain = edits.filter(
          ({ path, text }, index) =>
            (index === 0 || path.slice(0, 2) !== edits[0].path.slice(0, 2)) && (text !== undefined || path.length > 2),
        );
        if (plain.length === 0) continue;
        const ours = await buildSnapshot(commonDir, format, tree, plain);
        assert.equal(ours, await buildCommit(commonDir, { tree }, plain), JSON.stringify(plain));
        tree = ours.tree;
        repo.git('update-ref', 'refs/notes/test', ours.commit);
        if (round % 10 === 5) repo.git('gc', '-q', '--prune=now');
      }
      repo.git('fsck', '--strict');
    }),
  );
}

test(
  'a short branch is counted as git counts it',
  inWorld(async (world) => {
    const repo = world.repo();
    const assertSame = async () => {
      const [behind, ahead] = repo.git('rev-list', '--left-right', '--count', 'main...HEAD').split('\t').map(Number);
      const [commit, tip] = ['HEAD', 'main'].map((name) => repo.git('rev-parse', name));
      assert.equal(await distance({ commonDir: repo.path('.git') }, commit, [tip]), { ahead, behind });
    };
    const side = repo.worktree('side');
    side.commit({ 'side.txt': 'x' });
    repo.git('switch', '-q', '-c', 'topic');
    for (const step of [
      () => repo.commit({ 'one.txt': 'x' }),
      () => repo.commit({ 'two.txt': 'x' }, `Two\n\nparent ${repo.git('rev-parse', 'main')}`),
      () => repo.git('merge', '-q', '--no-edit', 'side'),
      () => repo.git('branch', '-f', 'main', 'side'),
      () => repo.git('gc', '-q'),
    ]) {
      step();
      await assertSame();
    }
  }),
);

test(
  'a commit is ahead of and behind all copies of the base taken together',
  inWorld(async (world) => {
    const repo = world.repo();
    const commits = [repo.git('rev-parse', 'HEAD')];
    const picks = fc.sample(fc.tuple(fc.nat(), fc.nat(), fc.nat()), { seed: 7, numRuns: 40, unbiased: true });
    for (const [index, [a, b, kind]] of picks.slice(0, 25).entries()) {
      const recent = commits.slice(-5);
      const parents = [a, b].slice(0, [0, 1, 1, 1, 2, 2][kind % 6]).map((pick) => recent[pick % recent.length]);
      commits.push(repo.git('commit-tree', '-m', String(index), ...parents.flatMap((id) => ['-p', id]), 'HEAD^{tree}'));
    }
    for (const pick of picks) {
      const [commit, ...tips] = pick.map((number) => commits[number % commits.length]);
      const count = (...revisions) => Number(repo.git('rev-list', '--count', ...revisions));
      assert.equal(await distance({ commonDir: repo.path('.git') }, commit, tips), {
        ahead: count(commit, '--not', ...tips),
        behind: count(...tips, '--not', commit),
      });
    }
  }),
);

test.run();
