import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { containerUse } from '../../lib/evidence/container-use.ts';
import { Engine } from '../helpers/engine.js';
import { wired } from '../helpers/installed.js';
import { inWorld } from '../helpers/world.js';

const UP = { command: 'docker compose up -d' };

function namesIn(repo) {
  const items = repo.json('check').findings.find(({ check }) => check === 'containers')?.items ?? [];
  return items.map((item) => item.split(':')[0]).sort();
}

test(
  "a session's containers are debt, clean stops those of its worktree, and a person's and a live session's are untouched",
  inWorld(async (world) => {
    const engine = new Engine(world);
    const { repo, open } = wired(world);
    const [side, mine] = [repo.worktree('side'), repo.worktree('mine')];
    const other = wired({ repo: () => world.repo('other') }).repo;
    engine.run('restarted', { compose: repo.dir });
    const [session, live] = [open(), open(side)];
    const start = () => {
      engine.run('composed', { compose: repo.dir });
      engine.run('mounted', { mount: repo.path('data') });
      engine.run('throwaway', { mount: repo.dir, rm: true });
      engine.run('restarted', { compose: repo.dir });
      engine.run('other-clone', { compose: other.dir });
      engine.run('live', { compose: side.dir });
      engine.run('personal-elsewhere', { compose: mine.dir });
    };
    live.turnWith(() => session.turnWith(start, UP), UP);
    session.turnWith(() => engine.run('untied'), { command: 'cd db && sudo docker run -d postgres' });
    session.turnWith(() => engine.run('personal', { compose: repo.dir }), { command: 'ls' });
    await session.end();
    assert.equal(namesIn(repo), ['composed', 'mounted', 'throwaway', 'untied']);
    assert.match(
      open().inherited,
      /The user's call.*\n- 4 running containers that a session started: .*image postgres/,
    );

    for (const flags of [[], ['--yes', '--safe']]) repo.gate('clean', ...flags);
    assert.not.ok(engine.calls().includes('stop'));
    const { code, stdout } = repo.gate('clean', '--yes');
    assert.is(code, 0);
    assert.match(stdout, /run with --rm.*Stopped 2 containers/s);
    assert.equal(engine.running(), [
      'live',
      'other-clone',
      'personal',
      'personal-elsewhere',
      'restarted',
      'throwaway',
      'untied',
    ]);
    assert.equal(
      [namesIn(repo), [...new Set(engine.calls())]],
      [
        ['throwaway', 'untied'],
        ['ps', 'container', 'stop'],
      ],
    );
  }),
);

test(
  "a script's container is found in a project with a compose file, outlasts a resume, and is spared once acked",
  inWorld(async (world) => {
    const engine = new Engine(world);
    const { repo, open } = wired(world);
    repo.commit({ 'compose.yaml': '' });
    const session = open();
    const start = () => {
      engine.run('db', { compose: repo.dir });
      engine.run('personal');
    };
    session.turnWith(start, { command: 'make dev' });
    await session.end();
    await open(repo, { id: session.id, source: 'resume' }).end();
    assert.equal(namesIn(repo), ['db']);
    assert.is(repo.gate('ack', 'containers', '-m', 'For the demo').code, 0);
    assert.match(repo.gate('clean', '--yes').stdout, 'it was acked: "For the demo"');
    assert.equal(engine.running(), ['db', 'personal']);
  }),
);

test(
  'an engine that hangs is not asked about a session that never used it, and is unknown for one that did',
  inWorld(async (world) => {
    const engine = new Engine(world);
    engine.behave('exec sleep 3600');
    const { repo, open } = wired(world);
    const endAfter = async (command) => {
      const session = open();
      session.turnWith(() => {}, { command });
      await session.end();
      return repo.marker().findings.map(({ check, unknown }) => [check, unknown]);
    };
    assert.equal([await endAfter('npm test'), engine.calls()], [[], []]);
    assert.equal([await endAfter('grep -r "docker run" docs'), engine.calls()], [[], []]);
    repo.commit({ Dockerfile: '' });
    assert.equal([await endAfter('npm test'), engine.calls()[0]], [[], 'ps']);
    assert.equal(await endAfter(UP.command), [['containers', true]]);

    engine.behave('echo "Cannot connect to the Docker daemon" >&2; exit 1');
    assert.is(open().inherited, '');
  }),
);

test(
  'gate.cleanAtEnd and drop stop the containers of their session',
  inWorld(async (world) => {
    const engine = new Engine(world);
    const { repo, open } = wired(world);
    const leave = async (name) => {
      const session = open(repo.worktree(name));
      session.turnWith(() => engine.run(name, { compose: session.repo.dir }), UP);
      await session.end();
    };
    await leave('dropped');
    assert.equal(engine.running(), ['dropped']);
    assert.is(repo.gate('drop', 'dropped', '--yes').code, 0);
    assert.equal(engine.running(), []);
    repo.git('config', 'gate.cleanAtEnd', 'true');
    await leave('ended');
    assert.equal(engine.running(), []);
  }),
);

test('a command that starts containers is told from one that only speaks of them', () => {
  const uses = {
    surely: [
      'docker run -d redis',
      'cd app && docker compose -f ops/dev.yml up -d',
      'set -e\nPORT=1 /usr/bin/podman start db',
      'bash -lc "docker-compose up"',
      'for n in 1 2; do timeout 60 podman run -d x; done',
    ],
    perhaps: ['docker ps; npm run build', './up.sh', 'cd app && make dev'],
    never: ['echo "use docker run"', 'ls ~/docker-notes', 'cat compose.yaml', 'git commit -m "make it start"'],
  };
  for (const [use, commands] of Object.entries(uses))
    for (const command of commands)
      assert.is(containerUse(JSON.stringify({ tool_input: { command } }), () => true) ?? 'never', use, command);
  const shapes = [{ command: ['bash', '-lc', UP.command] }, { toolArgs: JSON.stringify(UP) }, { query: UP.command }];
  assert.equal(
    shapes.map((shape) => containerUse(JSON.stringify(shape), () => true)),
    ['surely', 'surely', undefined],
  );
});

test.run();
