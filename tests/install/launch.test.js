import { existsSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FILES } from '../agents/hooks.js';
import { inWorld } from '../helpers/world.js';

/** `git gate run` around a stand-in of that name, which prints its arguments. */
function run(repo, agent, args = [], flags = []) {
  const path = `${repo.world.bin}/${agent}`;
  writeFileSync(path, '#!/bin/sh\necho "$@"\n', { mode: 0o755 });
  return repo.gate('run', ...flags, '--', path, ...args);
}

test(
  'only an interactive Codex is kept off its daemon',
  inWorld((world) => {
    const repo = world.repo();
    for (const [args, expected] of [
      [['fix the review'], '--no-daemon fix the review'],
      [['resume', '--last'], '--no-daemon resume --last'],
      [['--no-daemon'], '--no-daemon'],
      [['-m', 'x', 'exec', 'go'], '-m x exec go'],
    ]) {
      assert.is(run(repo, 'codex', args).stdout.trim(), expected);
    }
  }),
);

test(
  'a sandbox that cannot commit, hooks that are not trusted and a flag that skips them are told before the launch',
  inWorld((world) => {
    const repo = world.repo();
    assert.match(run(repo, 'codex', ['exec', 'go']).stderr, /not trusted[\s\S]*cannot commit/);
    const { stderr } = run(repo, 'codex', [
      'exec',
      '-s',
      'danger-full-access',
      '--trust',
      '--dangerously-bypass-hook-trust',
    ]);
    assert.not.match(stderr, /not trusted|cannot commit/);
    assert.match(run(repo, 'claude', ['--bare']).stderr, /--bare turns its hooks off[\s\S]*hooks fired/);
  }),
);

test(
  'a new worktree gets the hook files without being dirtied, and uninstall takes them out',
  inWorld((world) => {
    const repo = world.repo();
    assert.match(run(repo, 'codex', [], ['--worktree', 'job']).stderr, "set up Codex's hooks");
    assert.not.match(run(repo, 'codex', [], ['--worktree', 'job']).stderr, 'set up');
    const files = [repo.path(FILES.codex), world.path('repo.worktrees/job', FILES.codex)];
    assert.ok(files.every(existsSync));
    assert.is(repo.git('-C', '../repo.worktrees/job', 'status', '--porcelain'), '');
    repo.gate('uninstall');
    assert.not.ok(files.some(existsSync));
  }),
);

test(
  'a settings file that is broken or committed does not stop the launch',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ [FILES.gemini]: '{}' });
    repo.write({ [FILES.claude]: '{,' });
    for (const [agent, cause] of [
      ['claude', 'line 1 is not valid JSON'],
      ['gemini', 'is committed'],
    ]) {
      const { code, stdout, stderr } = run(repo, agent, ['launched']);
      assert.equal([code, stdout], [0, 'launched\n']);
      assert.match(stderr, cause);
    }
  }),
);

test(
  'runs that start together leave no hook file showing as uncommitted',
  inWorld(async (world) => {
    const repo = world.repo();
    const agents = ['claude', 'codex', 'gemini', 'copilot', 'opencode'];
    for (const agent of agents) writeFileSync(`${world.bin}/${agent}`, '#!/bin/sh\n', { mode: 0o755 });
    await Promise.all(agents.map((agent) => repo.start('git', ['gate', 'run', '--', `${world.bin}/${agent}`]).done));
    assert.ok(agents.every((agent) => existsSync(repo.path(FILES[agent]))));
    assert.is(repo.git('status', '--porcelain'), '');
  }),
);

test.run();
