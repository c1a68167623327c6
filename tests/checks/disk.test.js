import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fill, largePaths } from '../helpers/disk.js';
import { wired } from '../helpers/installed.js';
import { inWorld, killed } from '../helpers/world.js';

/** A wired repository with a limit of 10 MB, whose sessions have a temp directory of their own. */
function withLowLimit(world) {
  const { repo, open } = wired(world);
  repo.git('config', 'gate.disk.maxSize', '10m');
  mkdirSync(world.path('tmp'));
  return { repo, open: (where) => open(where, { env: { TMPDIR: world.path('tmp') } }) };
}

const holding = (file) => `sleep 3600 3>>${file}`;

test(
  'what a leaked recorder wrote stays debt after clean, though it was small at the end, until the space is back',
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    const capture = world.path('capture');
    const session = open();
    session.turnWith(() => {
      fill(`${capture}/left/take.wav`, 1);
      session.leak(holding(`${capture}/left/take.wav`));
    });
    await session.end();
    assert.equal(repo.findings(), { processes: 1 });
    fill(`${capture}/right/take.wav`, 12);
    assert.match(repo.gate('clean', '--yes').stdout, /Ended 1 process.*13 MB.*capture/s);

    const next = open();
    assert.match(next.inherited, ` MB of files that a session wrote (limit 10 MB): "13 MB, 2 files: ${capture}"`);
    assert.not.match(next.inherited, 'Safe to clear');
    await next.end();
    assert.equal([largePaths(repo), existsSync(`${capture}/right/take.wav`)], [[capture], true]);
    rmSync(`${capture}/right`, { recursive: true });
    fill(`${capture}/mine.wav`, 12);
    assert.is(open().inherited, '');
  }),
);

test(
  'a directory that was there before counts only for the series that the leak writes, also once it is killed by hand',
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    repo.commit({ '.gitignore': '*.log\n*.bin\nnode_modules\n' });
    for (const name of ['model.bin', 'server-0.log', 'old.log']) fill(repo.path(name), 11);
    const session = open();
    const leaks = session.turnWith(() => {
      fill(repo.path('node_modules/large.js'), 11);
      return ['server-1.log', 'old.log'].map((name) => session.leak(holding(repo.path(name))));
    });
    await session.end();
    fill(repo.path('download.bin'), 11);
    assert.equal(repo.findings(), { processes: 2 });

    fill(repo.path('server-2.log'), 7);
    fill(world.path('more'), 4);
    appendFileSync(repo.path('old.log'), world.run('cat', ['more'], { encoding: 'buffer' }).stdout);
    for (const pid of leaks) await killed(pid);
    repo.gate('end');
    assert.equal(largePaths(repo), [repo.path('server-*.log'), repo.path('old.log')]);
  }),
);

test(
  "a session's temp entries are debt, and a person's, a live session's, a moved and a sparse one are not",
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    const temp = (name) => world.path('tmp', name);
    fill(world.path('old'), 11);
    const [session, live] = [open(), open(repo.worktree('side'))];
    session.turnWith(() => {
      fill(temp('build/a'), 6);
      fill(temp('dump'), 5);
      renameSync(world.path('old'), temp('moved'));
      writeFileSync(temp('sparse'), '');
      truncateSync(temp('sparse'), 2 ** 30);
    });
    fill(temp('personal'), 11);
    live.turnWith(() => session.turnWith(() => fill(temp('either'), 11)));
    await session.end();
    assert.equal(largePaths(repo), [temp('build'), temp('dump')]);
    await live.end();
    assert.equal(largePaths(repo), [temp('build'), temp('dump')]);
    assert.equal(largePaths(live.repo), [temp('either')]);
  }),
);

test(
  'a temp entry that someone else is still writing is theirs, though it appeared during a tool call',
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    const session = open();
    session.turnWith(() => fill(world.path('tmp/download'), 11));
    const download = world.orphan(holding(world.path('tmp/download')));
    await session.end();
    await killed(download);
    assert.equal([repo.findings(), open().inherited], [{}, '']);
  }),
);

test(
  "the agent's own temp and log files count by the session's id, and outlast the session's worktree",
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    await open().end();
    const session = open(repo.worktree('side'));
    const project = world.path('tmp', `claude-${process.getuid()}`, '-repo');
    const own = [`${project}/${session.id}`, `${world.home}/.claude/debug/${session.id}.txt`];
    session.turnWith(() => {
      fill(`${own[0]}/tasks/build.output`, 7);
      fill(`${project}/a-session-of-another-clone/tasks/build.output`, 11);
    });
    fill(own[1], 4);
    await session.end();
    assert.equal(largePaths(session.repo), own);
    assert.is(repo.gate('sweep', '--yes', '--older-than', '0s').code, 0);
    assert.not.ok(existsSync(session.repo.dir));
    assert.match(open().inherited, own[0]);
  }),
);

test(
  'among 10,000 temp entries one that was made again under an old name is found, and a quiet end starts no search',
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    for (let index = 0; index < 10_000; index++) writeFileSync(world.path('tmp', `entry-${index}`), '');
    const searches = async (work) => {
      const session = open();
      session.turnWith(work);
      await session.kill();
      const { stderr } = repo.with({ GIT_GATE_DEBUG: '1' }).gate('end');
      return stderr.split(`find ${world.path('tmp')} `).length - 1;
    };
    assert.is(await searches(() => {}), 0);
    const again = () => {
      rmSync(world.path('tmp/entry-7'));
      fill(world.path('tmp/entry-7/large'), 11);
    };
    assert.is(await searches(again), 1);
    assert.equal(largePaths(repo), [world.path('tmp/entry-7')]);
  }),
);

test(
  "a project's own check keeps the name of a built-in one, and replaces it",
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitgate': '[gate "disk"]\ndirectory = scratch\n', '.gitignore': 'scratch\n', 'kept.txt': '' });
    repo.git('config', 'gate.containers.command', 'echo one; echo two');
    repo.write({ 'scratch/a': '' });
    assert.equal(repo.findings(), { disk: 1, containers: 2 });
  }),
);

test(
  'a leak with a log among installed packages or committed files answers for that log alone, which may grow a little once acked',
  inWorld(async (world) => {
    const { repo, open } = withLowLimit(world);
    repo.commit({ '.gitignore': '*.log\nnode_modules\n' });
    const session = open();
    session.turnWith(() => {
      repo.commit({ 'api/server.js': 'x' });
      fill(repo.path('node_modules/large.js'), 11);
      fill(repo.path('node_modules/.cache/watch.log'), 0);
      fill(repo.path('api/server.log'), 11);
      for (const log of ['node_modules/.cache/watch.log', 'api/server.log']) session.leak(holding(repo.path(log)));
    });
    await session.end();
    assert.equal(largePaths(repo), [repo.path('api/server.log')]);

    repo.gate('ack', 'disk', '-m', 'kept');
    const isAcked = () => repo.json('end').findings.some(({ check, ack }) => check === 'disk' && ack);
    appendFileSync(repo.path('api/server.log'), 'x'.repeat(70_000));
    assert.ok(isAcked());
    appendFileSync(repo.path('api/server.log'), 'x'.repeat(70_000));
    assert.not.ok(isAcked());
  }),
);

test.run();
