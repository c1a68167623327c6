import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { httpRemote } from '../helpers/http-remote.js';
import { Installed } from '../helpers/installed.js';

const TOOL = { tool_name: 'Bash', tool_input: { command: 'npm test' } };
const LEAVE = `echo x >>work.txt; git stash -q; git switch -qc stray; echo y >>work.txt; git commit -qam Stray; git switch -q -
  mkdir ../takes; (head -c 2000000 /dev/zero; exec sleep 36000) >../takes/one 2>&1 & sleep 1`;
const silent = ({ code, stdout }) => code === 0 && stdout === '';

/** Ends the scene's session, if it has one, and makes another that has yet to start. */
async function nextSession(scene) {
  await scene.session?.end();
  scene.session = new Installed(scene.main, scene.main, { pid: scene.oldAgents?.pop() });
  return scene.session;
}

async function working(scene) {
  if (!scene.session?.isOpen) Object.assign(await nextSession(scene), { isOpen: true }).start();
  scene.session.prompt();
  return scene.session;
}

/** A hook of a session at work, after `setUp`. */
const hook = (event, fields, setUp) => async (scene) => {
  const session = await working(scene);
  setUp?.(session);
  return [session.shell, session.hookCall(event, fields)];
};

const typed =
  (...args) =>
  ({ main }) => [main, ['git', ['gate', ...args]]];
const asked = (session) => session.declare('ask', '-m', 'Which one?');
const stateIs =
  (state) =>
  (result, { main, session }) =>
    silent(result) && JSON.parse(main.read(`.git/gate/store/unsettled/session.${session.id}.json`)).state === state;

function gitHook(name, args, input) {
  return ({ main, remote }) => {
    const head = main.git('rev-parse', 'HEAD');
    return [main, [main.path('.git/hooks', name), args(head, remote), { input: input?.(head) }]];
  };
}

const BOARD = { target: 5, huge: 15, memory: 150 };

/** `target` is a multiple of `node -e 0`. `huge` is the target at 100,000. */
export const ROWS = [
  {
    name: 'tool hook, nothing to change',
    target: 0.15,
    prepare: hook('PreToolUse', TOOL),
    expect: silent,
  },
  {
    name: 'tool result of 30 KB',
    target: 0.15,
    prepare: hook('PostToolUse', { ...TOOL, tool_response: { stdout: 'a "line" of output\n'.repeat(1500) } }),
    expect: silent,
  },
  {
    name: 'tool result of 1 MB',
    prepare: hook('PostToolUse', { ...TOOL, tool_response: { stdout: 'a "line" of output\n'.repeat(50_000) } }),
    expect: silent,
  },
  {
    name: 'prompt hook, nothing to change',
    target: 0.15,
    prepare: hook('UserPromptSubmit', { prompt: 'Go on.' }),
    expect: silent,
  },
  { name: 'stop after ask', target: 0.15, prepare: hook('Stop', {}, asked), expect: stateIs('asking') },
  {
    name: 'stop after park',
    target: 0.15,
    prepare: hook('Stop', {}, (session) => session.declare('park', '-m', 'CI', '--pid', String(process.pid))),
    expect: stateIs('parked'),
  },
  {
    name: 'tool hook that flips the state',
    target: 2,
    prepare: hook('PreToolUse', TOOL, asked),
    expect: stateIs('active'),
  },
  {
    name: 'stop that blocks',
    target: 2,
    prepare: hook('Stop', {}),
    expect: ({ stdout }) => stdout.includes('"block"'),
  },
  {
    name: 'stop that checks a merge',
    target: 2.4,
    status: true,
    prepare: hook('Stop', {}, (session) => session.declare('merge')),
    expect: stateIs('awaiting'),
  },
  {
    name: 'stop that declares for the agent',
    target: 2.4,
    status: true,
    prepare: hook('Stop', {}, (session) => session.stop()),
    expect: stateIs('awaiting'),
  },
  {
    name: 'declare merge',
    target: 2.4,
    status: true,
    prepare: async (scene) => [(await working(scene)).shell, ['git', ['gate', 'declare', 'merge']]],
  },
  {
    name: 'declare merge, verified before',
    prepare: async (scene) => [
      (await working(scene)).shell,
      ['git', ['-c', 'gate.verify=true', 'gate', 'declare', 'merge']],
    ],
    expect: ({ stdout }) => stdout.includes('verified'),
  },
  {
    name: 'declare ask',
    target: 2.4,
    prepare: async (scene) => [(await working(scene)).shell, ['git', ['gate', 'declare', 'ask', '-m', 'Which one?']]],
  },
  {
    name: 'start hook, green',
    target: 2.4,
    memory: 80,
    expect: ({ code, stdout }) => code === 0 && !stdout.includes('debt'),
    async prepare(scene) {
      const session = await nextSession(scene);
      return [session.shell, session.hookCall('SessionStart', { source: 'startup' })];
    },
  },
  {
    name: 'end hook',
    target: 3,
    memory: 80,
    status: true,
    expect: silent,
    async prepare(scene) {
      const session = await nextSession(scene);
      session.start();
      session.prompt();
      session.call(() => {});
      session.declare('done');
      session.stop();
      return [session.shell, session.hookCall('SessionEnd', { reason: 'other' })];
    },
  },
  {
    name: 'end hook that declares for the agent',
    expect: silent,
    async prepare(scene) {
      const session = await nextSession(scene);
      session.start();
      return [session.shell, session.hookCall('SessionEnd', { reason: 'other' })];
    },
  },
  {
    name: 'ungoverned stop',
    target: 0.15,
    expect: silent,
    async prepare(scene) {
      const session = await nextSession(scene);
      session.start('startup', { GIT_CONFIG_PARAMETERS: "'gate.govern=false'" });
      return [session.shell, session.hookCall('Stop')];
    },
  },
  {
    name: 'start, green',
    target: 2.4,
    memory: 80,
    expect: silent,
    async prepare(scene) {
      await scene.session?.end();
      scene.session = undefined;
      scene.main.gate('end');
      return typed('start')(scene);
    },
  },
  {
    name: 'end',
    target: 3,
    memory: 80,
    status: true,
    prepare(scene) {
      scene.main.gate('start');
      return typed('end')(scene);
    },
  },
  {
    name: 'post-checkout, nothing to say',
    target: 2,
    prepare: gitHook('post-checkout', (head) => [head, head, '1']),
    expect: ({ code, stdout, stderr }) => code === 0 && !stdout && !stderr,
  },
  {
    name: 'pre-push',
    prepare: gitHook(
      'pre-push',
      (_, remote) => ['origin', remote.dir],
      (head) => `refs/heads/feature ${head} refs/heads/main ${head}\n`,
    ),
  },
  { name: 'check', prepare: typed('check') },
  { name: 'status', ...BOARD, prepare: typed('status') },
  { name: 'status --short', target: 2, prepare: typed('status', '--short') },
  { name: 'status DIR', prepare: (scene) => typed('status', scene.main.dir)(scene) },
  { name: 'status --json', prepare: typed('status', '--json') },
  {
    name: 'status, with no cache',
    prepare(scene) {
      rmSync(scene.main.path('.git/gate/store/cache'), { recursive: true, force: true });
      return typed('status')(scene);
    },
  },
  { name: 'status --html', prepare: typed('status', '--html', '../board.html') },
  {
    name: 'peek',
    async prepare(scene) {
      scene.server ??= await httpRemote(scene.remote);
      scene.server.setMode('open');
      return typed('peek', scene.server.url)(scene);
    },
  },
  { name: 'log', ...BOARD, prepare: typed('log') },
  {
    name: 'show',
    ...BOARD,
    prepare: (scene) => typed('show', scene.main.notes().find(({ kind }) => kind === 'marker').id)(scene),
  },
  { name: 'sync', prepare: typed('sync') },
  { name: 'run -- true', prepare: typed('run', '--', 'true') },
  {
    name: 'ack',
    prepare: ({ main }) => [main, ['git', ['-c', 'gate.kept.command=echo one', 'gate', 'ack', 'kept', '-m', 'Known.']]],
  },
  { name: 'sweep, the plan', prepare: typed('sweep') },
  { name: 'restore, the list', prepare: typed('restore') },
  { name: 'clean, the plan', prepare: typed('clean') },
  { name: 'doctor', prepare: typed('doctor'), expect: ({ stdout }) => stdout !== '' },
  { name: 'init, nothing to change', prepare: typed('init', '--agent', 'claude') },
  { name: 'uninstall --dry-run', prepare: typed('uninstall', '--dry-run') },
  { name: 'completion', prepare: typed('completion') },
  { name: 'trust', prepare: typed('trust') },
  { name: 'help', prepare: typed('help') },
  {
    name: 'resume, of an agent that exits at once',
    async prepare(scene) {
      writeFileSync(scene.world.path('bin/claude'), '#!/bin/sh\n', { mode: 0o755 });
      const session = await working(scene);
      asked(session);
      await session.end();
      scene.session = undefined;
      return typed('resume', session.id, '-m', 'That one.')(scene);
    },
  },
  {
    name: 'drop',
    prepare(scene) {
      const name = `dropped-${randomUUID()}`;
      scene.main.git('worktree', 'add', '-q', '-b', name, scene.world.path(name), 'origin/main');
      return typed('drop', '--yes', name)(scene);
    },
  },
  {
    name: 'check that finds a stash, a branch, a process and disk',
    async prepare(scene) {
      if (!scene.hasLeftovers) {
        const session = await working(scene);
        session.call(() => session.shell.run('sh', ['-ec', LEAVE]));
        await session.end();
        Object.assign(scene, { hasLeftovers: true, session: undefined });
      }
      return [scene.main, ['git', ['-c', 'gate.disk.maxSize=1m', 'gate', 'check', '--json']]];
    },
    expect: ({ stdout }) => JSON.parse(stdout).findings.length === 4,
  },
];
