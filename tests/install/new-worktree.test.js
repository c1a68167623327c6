import { cpSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FILES, fire, payload } from '../agents/hooks.js';
import { Repo } from '../helpers/repo.js';
import { CHECKOUT, inWorld } from '../helpers/world.js';

test(
  'worktrees that git makes after init, even at once, get the hooks of the agents that are set up and stay clean',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'codex,gemini');
    // After this the hook's script would start no Node for an ordinary checkout.
    repo.git('checkout', '-q', '-b', 'other');
    const names = ['one', 'two', 'three'];
    // Git itself can fail while another worktree is half made.
    for (const name of names) repo.git('worktree', 'add', '-q', '--no-checkout', world.path(name));
    const worktrees = [...names.map((name) => new Repo(world, world.path(name))), repo.worktree('plain')];
    const hook = [repo.path('.git/hooks/post-checkout'), ['0'.repeat(40), repo.git('rev-parse', 'HEAD'), '1']];
    await Promise.all(worktrees.slice(0, 3).map((worktree) => worktree.start(...hook).done));

    for (const worktree of worktrees) {
      assert.is(worktree.read(FILES.gemini), repo.read(FILES.gemini));
      assert.not.ok(existsSync(worktree.path(FILES.copilot)));
      assert.not.match(worktree.git('status', '--short'), '??');
    }
    const plain = worktrees.at(-1);
    fire(plain, 'codex', 'SessionStart', payload('codex', 'SessionStart', plain));
    assert.equal(
      repo.json('status').sessions.map(({ agent, branch }) => [agent, branch]),
      [['codex', 'plain']],
    );
    assert.is(repo.errors(), '');
    repo.gate('uninstall');
    for (const worktree of worktrees) assert.not.ok(existsSync(worktree.path('.gemini')));
  }),
);

test(
  "a branch's own settings file, or its link to elsewhere, is not written to",
  inWorld((world) => {
    const repo = world.repo();
    repo.git('checkout', '-q', '-b', 'theirs');
    repo.write({ '../outside/keep': '' });
    symlinkSync(world.path('outside'), repo.path('.codex'));
    repo.git('add', '.codex');
    repo.commit({ [FILES.gemini]: '{}' });
    repo.git('checkout', '-q', 'main');
    repo.gate('init', '--agent', 'codex,gemini');
    const { code, stderr } = repo.run('git', ['worktree', 'add', '-q', world.path('theirs'), 'theirs']);
    assert.is(code, 0);
    assert.match(stderr, 'git gate init --agent gemini --user');
    assert.is(repo.git('-C', world.path('theirs'), 'status', '--short'), '');
    assert.equal(readdirSync(world.path('outside')), ['keep']);
  }),
);

test(
  'init prints a line that sets gate.verify, only where it sees tests and none is set',
  inWorld((world) => {
    const projects = [
      [{ 'package.json': '{"scripts":{"test":"uvu"}}', 'pnpm-lock.yaml': '' }, 'pnpm test'],
      [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }],
      [{ Makefile: 'all:\ntest: all\n', 'Cargo.toml': '' }, 'make test'],
      [{ Makefile: 'test := 1\n', 'Cargo.toml': '' }, 'cargo test'],
    ];
    for (const [index, [files, expected]] of projects.entries()) {
      const repo = world.repo(`project-${index}`);
      repo.commit(files);
      const advice = () => /`(git config gate\.verify .*)`/.exec(repo.gate('init', '--agent', 'claude').stdout)?.[1];
      repo.run('sh', ['-c', advice() ?? 'true']);
      assert.is(repo.run('git', ['config', 'gate.verify']).stdout.trim(), expected ?? '');
      assert.is(advice(), undefined);
    }
  }),
);

test(
  'a worktree that run makes for a script gets the hooks of every agent that is set up',
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'gemini');
    assert.is(repo.gate('run', '--worktree', 'side', '--', 'cat', FILES.gemini).stdout, repo.read(FILES.gemini));
  }),
);

test(
  "a worktree's own copy of the gate does not take the hooks with it when it goes",
  inWorld((world) => {
    const repo = world.repo();
    const side = repo.worktree('side');
    for (const where of [repo, side]) {
      for (const name of ['dist', 'package.json'])
        cpSync(join(CHECKOUT, name), where.path('node_modules/gate', name), {
          recursive: true,
          filter: (path) => !path.endsWith('/bytecode'),
        });
      where.run(where.path('node_modules/gate/dist/git-gate'), ['init', '--agent', 'claude']);
    }
    assert.match(repo.read('.git/gate-hook'), repo.path('node_modules/gate/dist/git-gate'));
  }),
);

test.run();
