import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CHECKOUT } from './helpers/world.js';

const LAYERS = [
  'cli',
  'lib/morning',
  'lib/install',
  'lib/agents',
  'lib/board',
  'lib/sharing',
  'lib/sweep',
  'lib/session',
  'lib/debt',
  'lib/checks',
  'lib/worktrees',
  'lib/evidence',
  'lib/config',
  'lib/store',
  'lib/ledger',
  'lib/git',
  'lib/host',
];

const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(`${layer}/`));
const sources = ['cli', 'lib']
  .flatMap((top) => readdirSync(join(CHECKOUT, top), { recursive: true }).map((name) => `${top}/${name}`))
  .filter((path) => path.endsWith('.ts'))
  .map((path) => ({ path, text: readFileSync(join(CHECKOUT, path), 'utf8') }));

test('imports run downward', () => {
  const imports = sources.flatMap(({ path, text }) =>
    [...text.matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g)].map(([, target]) => [path, join(dirname(path), target)]),
  );
  assert.ok(imports.length > 100);
  assert.equal(
    imports.filter(([from, to]) => layerOf(from) < 0 || layerOf(to) < layerOf(from)),
    [],
  );
});

test('only lib/git runs git', () => {
  const runners = sources.filter(({ text }) =>
    /(exec\w*|spawn)\(\s*'git'|from 'simple-git'|import\('simple-git'\)/.test(text),
  );
  assert.equal([...new Set(runners.map(({ path }) => dirname(path)))], ['lib/git']);
});

test.run();
