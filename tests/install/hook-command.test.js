import { existsSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FILES, installedCommand, payload } from '../agents/hooks.js';
import { Repo } from '../helpers/repo.js';
import { CLI, inWorld } from '../helpers/world.js';
import { pathWithoutAgents } from './tree.js';

const DEBT = 'earlier sessions left debt';

function wired(world, name) {
  const repo = world.repo(name);
  repo.gate('init', '--agent', 'codex');
  return { repo, command: installedCommand(repo.path(FILES.codex), 'SessionStart') };
}

/** What a start hook prints in a worktree that has debt. It must exit 0 with nothing on stderr. */
function start(place, command, { shell = 'sh', id = shell, ...more } = {}) {
  place.write({ 'left.txt': '' });
  place.run(CLI, ['run', '--', 'sh', '-c', 'echo draft >left.txt']);
  const input = JSON.stringify({ ...payload('codex', 'SessionStart', place, id), ...more });
  const { code, stdout, stderr } = place.run(shell, ['-c', command], { input });
  assert.equal([code, stderr], [0, '']);
  return stdout;
}

test(
  "Codex's command works in whichever shell the user has",
  inWorld((world) => {
    const installed = (shell) => world.run('sh', ['-c', `command -v ${shell}`]).code === 0;
    for (const shell of ['sh', 'bash', 'zsh', 'fish'].filter(installed)) {
      const { repo, command } = wired(world, `${shell}'s $repo`);
      assert.match(start(repo, command, { shell }), DEBT);
    }
  }),
);

test(
  'the launcher is found from a subdirectory, a linked worktree and a submodule, with no git-gate on PATH',
  inWorld((world) => {
    const { repo, command } = wired(world, 'my worktrees/repo');
    const linked = repo.worktree('linked');
    linked.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', world.remote().dir, 'part');
    const part = new Repo(world, linked.path('part'));
    const env = pathWithoutAgents(world);
    const gate = world.path('gate');
    world.run('mv', [`${world.bin}/git-gate`, gate]);

    assert.match(start(new Repo(world, repo.path('a/b'), env), command), DEBT);
    assert.match(start(linked.with(env), command, { id: 'two' }), DEBT);
    assert.is(start(part.with(env), command), '', 'a submodule is a repository of its own');
    part.run(gate, ['init', '--agent', 'codex']);
    assert.match(start(part.with(env), command), DEBT);
  }),
);

test(
  'a teammate without the tool hears nothing, and a large payload is still read',
  inWorld((world) => {
    const { command } = wired(world);
    const teammate = world.repo('teammate').with(pathWithoutAgents(world));
    rmSync(`${world.bin}/git-gate`);
    assert.is(start(teammate, command), '');
    const writer = teammate.run('bash', ['-c', `set -o pipefail; head -c 1000000 /dev/zero | sh -c "$0"`, command]);
    assert.equal([writer.code, writer.stderr], [0, '']);
  }),
);

test(
  'a launcher that is committed inside a bare repository is not run',
  inWorld((world) => {
    const { repo, command } = wired(world);
    repo.git('init', '-q', '--bare', 'vendored');
    repo.write({ 'vendored/gate-hook': `echo >${world.path('ran')}\n` });
    start(new Repo(world, repo.path('vendored')), command);
    assert.not.ok(existsSync(world.path('ran')));
  }),
);

test(
  'a damaged launcher, a deleted launch directory and no repository at all still exit 0',
  inWorld((world) => {
    const { repo, command } = wired(world);
    repo.gate('init', '--agent', 'claude');
    const claude = installedCommand(repo.path(FILES.claude), 'SessionStart');
    assert.is(start(repo.with({ CLAUDE_PROJECT_DIR: world.path('gone') }), claude), '');
    assert.is(start(new Repo(world, world.home), command), '');
    repo.write({ '.git/gate-hook': 'if (\n' });
    assert.is(start(repo, command), '');
  }),
);

test.run();
