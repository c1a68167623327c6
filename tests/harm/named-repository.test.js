import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inWorld } from '../helpers/world.js';

const NAMING_B = ['--git-dir=../b/.git', '--work-tree=../b'];

test(
  'sweep with --git-dir takes the worktrees of that repository, and none of the one that the user stands in',
  inWorld((world) => {
    const [a, b] = [world.repo('a'), world.repo('b')];
    const [ofA, ofB] = [a.worktree('of-a'), b.worktree('of-b')];
    const { code, stderr } = a.run('git', [...NAMING_B, 'gate', 'sweep', '--yes', '--older-than', '0s']);
    assert.is(code, 0, stderr);
    assert.equal([existsSync(ofA.dir), existsSync(ofB.dir)], [true, false]);
  }),
);

test(
  'every other command follows --git-dir too',
  inWorld((world) => {
    const [a, b] = [world.repo('a'), world.repo('b')];
    const side = b.worktree('side');
    a.git(...NAMING_B, 'gate', 'init', '--agent', 'claude');
    const runsIn = (...options) => a.git(...options, 'gate', 'run', '--', 'git', 'rev-parse', '--show-toplevel');
    assert.is(runsIn(...NAMING_B), b.dir);
    assert.is(runsIn('--git-dir=../b/.git/worktrees/side'), side.dir);
    assert.ok(existsSync(b.path('.git/gate-hook')));
    assert.is(a.run('sh', ['-c', 'ls -A . .git | grep -e gate -e claude']).stdout, '');
  }),
);

test(
  "a git directory that is paired with another's worktree, or that is not there, is refused",
  inWorld((world) => {
    const [a] = [world.repo('a'), world.repo('b')];
    for (const options of [['--git-dir=../b/.git', '--work-tree=.'], ['--work-tree=../b'], ['--git-dir=../none']]) {
      const { code, stderr } = a.run('git', [...options, 'gate', 'end']);
      assert.is(code, 1, options.join(' '));
      assert.match(stderr, 'git -C');
    }
    assert.is(world.run('find', ['a', 'b', '-name', 'gate*']).stdout, '');
  }),
);

test(
  'where git enters no bare repository unless it is named, a bare clone with worktrees is still set up and swept',
  inWorld((world) => {
    const bare = world.clone(world.remote(), 'bare.git', '--bare');
    const [main, old] = [bare.worktree('work'), bare.worktree('old')];
    main.git('config', '--global', 'safe.bareRepository', 'explicit');
    const named = ['--git-dir', bare.dir, 'gate'];
    main.git(...named, 'init', '--agent', 'claude');
    assert.ok(main.json('doctor').ok);
    main.git('gate', 'sweep', '--yes', '--older-than', '0s');
    assert.not.ok(existsSync(old.dir));
    main.git(...named, 'restore', 'old');
    assert.ok(existsSync(old.path('README.md')));
    main.git(...named, 'status');
    main.git(...named, 'uninstall');
    assert.is(main.errors(), '');
  }),
);

test.run();
