import { chmodSync, copyFileSync, mkdirSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks } from '../helpers/docs.js';
import { cleanReasons, written } from '../helpers/leaks.js';
import { byTools } from '../helpers/processes.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { CLI, DAY, eventually, isAlive, killed, later, MINUTE, onMac } from '../helpers/world.js';

// Real processes and the real lsof, on the simulated Mac or a real one.

/** Runs lines as if they were typed: the shell gives each its own process group. */
const typed = (place, lines, options) => place.run('bash', ['-ec', `set -m\n${lines}`], options);

/** A copy of `sleep` at this path in the world. */
function install(world, path) {
  mkdirSync(dirname(world.path(path)), { recursive: true });
  copyFileSync(world.path('bin/sleep'), world.path(path));
  return world.path(path);
}

/** Runs the gate where `ps` may not start. */
function inSeatbelt(repo, ...args) {
  const env = { SANDBOX: 'sandbox-exec', GATE_TEST_SEATBELT: '1' };
  const sandbox = repo.world.isSimulated ? ['env'] : ['sandbox-exec', '-p', '(version 1)(allow default)'];
  return repo.run(sandbox[0], [...sandbox.slice(1), ...args], { env });
}

test(
  "the README's tour finds and ends Apple's sleep, which shows no environment",
  onMac((world) => {
    rmSync(world.path('bin/sleep'));
    const tour = blocks('README.md', 'sh').find((text) => text.includes('mktemp'));
    const { code, stdout, stderr } = typed(world, tour, { env: { TMPDIR: world.dir } });
    assert.is(code, 0, stdout + stderr);
    assert.match(stdout, /sleep: pid \d+.*notes\.txt.*Ended 1 process/s);
    assert.equal(world.pids(), []);
  }),
);

test(
  'a process group that a script or a pipeline shares proves nothing, and the orphan is still reported',
  onMac((world) => {
    const repo = world.repo();
    const leak = `git gate run -- sh -c '/bin/sleep 600 >/dev/null 2>&1 & echo $!'`;
    const inScript = Number(typed(repo, `sh -c "$LEAK; :"`, { env: { LEAK: leak } }).stdout);
    const inPipeline = Number(typed(repo, `${leak} | cat`).stdout);
    assert.equal(cleanReasons(repo, '--yes'), { [inScript]: 'likely', [inPipeline]: 'likely' });
    assert.ok([inScript, inPipeline].every(isAlive));
  }),
);

test(
  'with no config, a shell loop that leaked 326 recorders is told to the next session, and ended with them',
  onMac(async (world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'claude');
    install(world, 'bin/ffmpeg');
    const [session, neighbour] = [startSession(repo), startSession(repo.worktree('other'))];
    const kept = neighbour.leak('ffmpeg 3600');
    repo.write({ '../loop.sh': 'for _ in $(seq 326); do PART=recorder ffmpeg 3600 & done; wait' });
    session.prompt();
    session.tool();
    const loop = session.leak('/bin/sh ../loop.sh');
    repo.write({ 'notes.txt': 'x' });
    await eventually(() => world.pids('PART=recorder').length === 326);
    await session.kill();

    const { inherited } = startSession(repo);
    assert.match(inherited, /327 .*processes/);
    assert.match(inherited, 'notes.txt');
    const command = /git gate clean --yes [\d ]*\d/.exec(inherited)[0];
    assert.is(command, `git gate clean --yes ${loop}`);
    assert.match(repo.run('sh', ['-c', command]).stdout, 'Ended 327 processes.');
    assert.equal([world.pids('PART=recorder'), isAlive(loop), isAlive(kept)], [[], false, true]);
  }),
);

test(
  'a start runs two processes besides git, with eight sessions open',
  onMac(async (world) => {
    const repo = world.repo();
    const programsOfStart = () => {
      rmSync(repo.path('.git/gate/debug.log'), { force: true });
      new StandIn(repo).start('startup', { GIT_GATE_DEBUG: '1' });
      return [...repo.errors().matchAll(/ ran: (\S+)/g)]
        .map(([, name]) => name)
        .filter((name) => !name.endsWith('git'));
    };
    // The first runs every check.
    assert.equal(programsOfStart(), ['ps', 'ps']);
    for (let open = 1; open < 8; open++) startSession(repo);
    assert.equal(programsOfStart(), ['ps', 'ps']);
    // After a death, lsof may be asked where some orphans work.
    await startSession(repo).kill();
    assert.equal(
      programsOfStart().filter((name) => name !== 'lsof'),
      ['ps', 'ps'],
    );
  }),
);

test(
  "a program that has changed its title is reported if it began in a tool call, and a person's is not",
  onMac(async (world) => {
    const repo = world.repo();
    repo.write({
      '../npm.cjs': `process.title = 'npm'; require('fs').writeFileSync(__filename + process.pid, 'up'); setInterval(() => {}, 1e6)`,
    });
    const session = startSession(repo);
    const leaked = session.turnWith(() => session.leak('node ../npm.cjs'));
    await written(world.path(`npm.cjs${leaked}`));
    await session.end();
    repo.run('sleep', ['1']);
    world.orphan('/bin/sleep 3600', { cwd: repo.dir });
    assert.equal(cleanReasons(repo, '--yes'), { [leaked]: 'likely' });
    assert.match(repo.gate('check').stdout, `npm: pid ${leaked}`);
  }),
);

test(
  "an application that the agent opened is spared with its helpers, and Xcode's tools are not",
  onMac(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const [editor, helper, tool] = [
      'Some Editor.app/Contents/MacOS/Editor',
      'Some Editor.app/Contents/Frameworks/Helpers/crash_handler',
      'Xcode.app/Contents/Developer/usr/bin/make',
    ].map((path) => session.leak(`'${install(world, path)}' 3600`));
    await session.end();
    assert.equal(cleanReasons(repo, '--yes'), { [editor]: 'application', [helper]: 'application', [tool]: 'proved' });
    assert.equal([editor, helper, tool].map(isAlive), [true, true, false]);
  }),
);

test(
  'an agent under Application Support is found by its name, also through a link, and its death is seen',
  onMac(async (world) => {
    const repo = world.repo();
    const direct = world.path('Application Support/Claude/claude');
    const linked = world.path('Application Support/bin/claude');
    for (const path of [direct, linked]) mkdirSync(dirname(path), { recursive: true });
    copyFileSync(process.execPath, direct);
    symlinkSync(process.execPath, linked);
    repo.write({
      '../agent.cjs': `const [id, cli] = process.argv.slice(2);
        const input = JSON.stringify({ session_id: id, cwd: process.cwd() });
        require('child_process').execFileSync(cli, ['hook', 'claude', 'SessionStart'], { input });
        console.log('up');
        setInterval(() => {}, 1e6);`,
    });
    for (const [id, path] of Object.entries({ direct, linked })) {
      const agent = repo.start(path, ['../agent.cjs', id, CLI]);
      await eventually(() => agent.output.stdout);
      assert.is(repo.session(id).liveness, 'live');
      await killed(agent.pid);
      assert.is(repo.session(id).liveness, 'gone');
    }
  }),
);

test(
  'sweep keeps a worktree in use whose name lsof escapes',
  onMac((world) => {
    const repo = world.repo();
    const names = ['café', 'back\\name', 'unused'];
    const [accented, slashed] = names.map((name) => repo.worktree(name, '--detach'));
    for (const { dir } of [accented, slashed]) world.orphan('sleep 3600', { cwd: dir });
    repo.with(later(30 * DAY)).gate('sweep', '--yes');
    assert.equal(
      names.map((name) => statSync(world.path(name), { throwIfNoEntry: false }) !== undefined),
      [true, true, false],
    );
  }),
);

test(
  'inside Seatbelt a session parks on a job, and the park lapses outside when the job is over',
  onMac(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const job = session.leak();
    const park = (pid) => inSeatbelt(session.shell, CLI, 'declare', 'park', '-m', 'build', '--pid', String(pid));
    const parked = park(job);
    assert.is(parked.code, 0, parked.stdout + parked.stderr);
    const { state } = session.row();
    await killed(job);
    assert.equal([state, session.row().state === state], ['parked', false]);
    assert.match(park(repo.run('sh', ['-c', 'echo $$']).stdout.trim()).stderr, 'no job with pid');
  }),
);

test(
  'inside Seatbelt a run and a push work, no live session is gone, and what cannot be seen is found from outside',
  onMac(async (world) => {
    const repo = world.clone(world.remote(), 'clone');
    repo.gate('init', '--agent', 'claude');
    repo.gate('sync');
    const live = startSession(repo.worktree('other'));
    const run = inSeatbelt(repo, CLI, 'run', '--', 'sh', '-c', 'sleep 600 >/dev/null 2>&1 & echo $!');
    assert.is(run.code, 0, run.stderr);
    assert.match(run.stderr, /processes.*sandbox/);
    repo.commit({ 'work.txt': 'x' });
    assert.is(inSeatbelt(repo, 'git', 'push', '-q').code, 0);
    assert.match(inSeatbelt(repo, CLI, 'clean', '--yes').stderr, 'outside');
    assert.equal([repo.errors(), live.row().liveness], ['', 'live']);
    assert.equal(repo.json('clean', '--yes').ended, [Number(run.stdout)]);
  }),
);

test(
  'a ps or an lsof that exits 0 with nothing leaves every session open and every worktree in place',
  onMac((world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.worktree('old');
    const failing = (tool) => {
      repo.write({ [`../${tool}-fails/${tool}`]: '#!/bin/sh\necho "Failure calling sysctl" >&2\n' });
      chmodSync(world.path(`${tool}-fails`, tool), 0o755);
      return repo.with({ PATH: `${world.path(`${tool}-fails`)}:${world.env.PATH}` });
    };
    assert.is(failing('ps').session(session.id).liveness, 'unknown');
    for (const tool of ['ps', 'lsof'])
      failing(tool)
        .with(later(30 * DAY))
        .gate('sweep', '--yes');
    assert.match(repo.git('worktree', 'list'), '[old]');
  }),
);

test(
  "an attribute that the system sets does not make a person's file debt, and a copy that keeps its time is debt",
  onMac(async (world) => {
    const repo = world.repo();
    repo.commit({ 'tool.sh': 'x', 'src/kept.txt': 'x', 'src/restored.txt': 'x' });
    repo.gate('init', '--agent', 'claude');
    repo.write({ 'src/kept.txt': 'edited', 'drafts/mine.txt': 'x', '../old.txt': 'old' });
    const past = new Date(Date.now() - 10 * MINUTE);
    for (const path of ['../old.txt', 'src']) utimesSync(repo.path(path), past, past);
    const session = startSession(repo);
    session.turnWith(() => {
      // Like an extended attribute, this changes the ctime and nothing else.
      for (const path of ['src/kept.txt', 'drafts/mine.txt'])
        chmodSync(repo.path(path), statSync(repo.path(path)).mode);
      repo.run('sh', ['-c', 'cp -p ../old.txt copied.txt; cp -p ../old.txt src/restored.txt; chmod +x tool.sh']);
    });
    await session.end();
    const { items } = repo.json('check').findings.find(({ check }) => check === 'uncommitted');
    assert.equal(items.toSorted(), ['copied.txt', 'src/restored.txt', 'tool.sh']);
  }),
);

test(
  'the helpers find their processes with ps and lsof alone',
  onMac(async (world) => {
    const tools = byTools(world.env);
    const [own, apples] = ['sleep 3600', '/bin/sleep 3601'].map((command) => world.orphan(command));
    await eventually(() => tools.commandOf(own) === 'sleep 3600' && tools.commandOf(apples) === '/bin/sleep 3601');
    assert.equal(tools.pidsWith([`GATE_TEST_WORLD=${world.dir}`]).includes(own), true);
    assert.equal(tools.pidsIn(world.dir).toSorted(), [own, apples].toSorted());
    await killed(own);
    assert.equal([own, apples].map(tools.isAlive), [false, true]);
  }),
);

test.run();
