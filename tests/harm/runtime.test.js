import { cpSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CHECKOUT, CLI, inWorld } from '../helpers/world.js';

test(
  'a Node that is too old gets one line',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ '../old.cjs': 'delete process.getBuiltinModule;' });
    for (const args of [['status'], ['hook', 'claude', 'SessionStart'], ['git-hook', 'pre-push']]) {
      const { code, stderr } = repo.run('node', ['--require', world.path('old.cjs'), CLI, ...args]);
      assert.match(stderr, /^git gate: .*Node 20\.19 or later.*\n$/);
      assert.is(code, 1);
    }
  }),
);

test('the build carries the licence of every library that is bundled into it', () => {
  const dist = join(CHECKOUT, 'dist');
  const notices = readFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  const libraries = readdirSync(dist)
    .filter((name) => name.endsWith('.map'))
    .flatMap((name) => JSON.parse(readFileSync(join(dist, name), 'utf8')).sources)
    .flatMap((source) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(source)?.[1] ?? []);
  assert.ok(libraries.includes('yargs'));
  for (const name of new Set(libraries)) assert.ok(notices.includes(`\n${name} `), name);
  assert.ok(notices.includes(readFileSync(join(CHECKOUT, 'node_modules/yargs/LICENSE'), 'utf8').trim()));
  assert.match(notices, 'TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION');
});

test(
  'a logged error names its place in the source',
  inWorld((world) => {
    const repo = world.repo();
    repo.run(CLI, ['hook', 'claude', 'Stop'], { input: 'not JSON' });
    const [, file, line] = /not JSON \((lib\/.*\.ts):(\d+)\)$/m.exec(repo.errors());
    assert.match(readFileSync(join(CHECKOUT, file), 'utf8').split('\n')[line - 1], 'not JSON');
  }),
);

test(
  'a compiler thread that needs memory just as the gate exits does not hang it',
  inWorld((world) => {
    const repo = world.repo();
    const node = [
      '--allow-natives-syntax',
      '--concurrent-recompilation-delay=50',
      '--initial-old-space-size=24',
      `--require=${join(CHECKOUT, 'tests/harm/busy-compiler.cjs')}`,
    ];
    for (const args of [['check'], ['hook', 'claude', 'Stop'], ['git-hook', 'post-checkout']]) {
      // The limit only keeps a failure from hanging.
      assert.is(repo.run(process.execPath, [...node, CLI, ...args], { input: '{}', timeout: 30_000 }).code, 0);
    }
  }),
);

test(
  'an install makes its own bytecode at its first run, and makes it anew when it is damaged',
  inWorld((world) => {
    const dist = world.path('dist');
    cpSync(join(CHECKOUT, 'dist'), dist, { recursive: true, filter: (path) => !path.endsWith('bytecode') });
    const version = () => world.run(join(dist, 'git-gate'), ['--version']).stdout;
    assert.match(version(), /^\d/);
    const saved = readdirSync(join(dist, 'bytecode')).find((name) => name.startsWith('cli-main.js.'));
    const bytecode = join(dist, 'bytecode', saved);
    const source = readFileSync(join(dist, 'cli-main.js'), 'utf8');
    const isAccepted = () => !new Script(source, { cachedData: readFileSync(bytecode) }).cachedDataRejected;
    assert.ok(isAccepted());
    // This first run loads every agent's chunk, and each of them saves its bytecode at the exit.
    const agents = 'claude,codex,copilot,cursor,gemini,opencode';
    assert.not.match(world.repo().run(join(dist, 'git-gate'), ['init', '--agent', agents]).stderr, 'Warning');
    truncateSync(bytecode, 1000);
    assert.match(version(), /^\d/);
    assert.ok(statSync(bytecode).size > 1000);
  }),
);

test.run();
