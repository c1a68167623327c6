import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';

const configProblems = (repo) => repo.json('check').findings.find(({ check }) => check === 'config')?.items ?? [];

test(
  'core.bare left on in a checkout is debt, and the command that is printed mends it',
  inWorld(async (world) => {
    const repo = world.repo();
    const side = repo.worktree('side');
    const session = startSession(repo);
    repo.git('config', 'core.bare', 'true');
    await session.end();
    assert.is(repo.marker()?.state, 'debt');
    const [problem] = configProblems(side);
    assert.match(problem, 'core.bare');
    assert.is(side.run('sh', ['-c', /`(.*)`/.exec(problem)[1]]).code, 0);
    assert.equal(repo.findings(), {});
  }),
);

test(
  'a bare repository that is named .git is no problem, even if it was a checkout once',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'core.bare', 'yes');
    rmSync(repo.path('README.md'));
    assert.equal(configProblems(repo.worktree('side')), []);
    assert.match(repo.gate('end').stderr, 'bare repository');
  }),
);

test(
  'true and false are read as git reads them',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'left.txt': 'x' });
    for (const spelling of ['no', '0', 'False', '', '0x0']) {
      repo.git('config', 'core.bare', spelling);
      repo.git('config', 'gate.stashes.enabled', spelling);
      assert.equal(repo.findings(), { uncommitted: 1 }, spelling);
    }
    repo.write({ '.gitgate': '[gate "uncommitted"]\nenabled = 2\nmax = 1\n' });
    assert.equal(repo.findings(), { uncommitted: 2 });
    repo.git('config', 'gate.govern', 'perhaps');
    assert.match(configProblems(repo)[0], 'bad value "perhaps" for gate.govern');
  }),
);

test(
  "a check's incident is shown here, and is not published as a file name",
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.detail', 'true');
    repo.git('config', 'gate.uncommitted.incident', 'we lost the Acme contract');
    repo.write({ 'left.txt': 'x' });
    assert.match(repo.gate('end').stdout, 'we lost the Acme contract');
    assert.equal(repo.notes().find(({ kind }) => kind === 'marker').findings[0].files, ['left.txt']);
  }),
);

test(
  'a project may have 100 checks, however many are built in',
  inWorld((world) => {
    const repo = world.repo();
    const checks = (length) => Array.from({ length }, (_, n) => `[gate "c${n + 1}"]\ndirectory = none\n`).join('');
    repo.commit({ '.gitgate': checks(100) });
    assert.equal(repo.findings(), {});
    repo.commit({ '.gitgate': checks(101) });
    assert.match(configProblems(repo).join('\n'), /^[^\n]*"c101"\] is past the limit of 100 checks$/);
  }),
);

test.run();
