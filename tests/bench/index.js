// npm run bench -- [--runs 21] [--sizes new,team,…] [--rows REGEX] [--package TARBALL] [REPOSITORY…]
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { measure } from './measure.js';
import { ROWS } from './rows.js';
import { benchWorld, buildScene, SIZES } from './scenes.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '21' },
    sizes: { type: 'string', default: Object.keys(SIZES).join() },
    rows: { type: 'string' },
    package: { type: 'string' },
  },
});
if (values.package) process.env.BENCH_PACKAGE = resolve(values.package);
const runs = Number(values.runs);
const sizes = values.sizes.split(',');
const rows = ROWS.filter(({ name }) => new RegExp(values.rows ?? '').test(name));
const GIT_STATUS = {
  name: 'git status, for comparison',
  prepare: ({ main }) => [main, ['git', ['--no-optional-locks', 'status', '-uall']]],
};

const results = new Map([...rows, GIT_STATUS].map((row) => [row, {}]));
for (const size of sizes) {
  console.error(`Measuring the size "${size}"`);
  const world = benchWorld();
  try {
    const count = SIZES[size].isNewer ? 9 * (runs + 5) : 0;
    const oldAgents = Array.from({ length: count }, () => world.orphan('sleep 36000'));
    const scene = { ...buildScene(world, SIZES[size]), oldAgents };
    for (const [row, cells] of results) {
      if (row.target || row === GIT_STATUS) cells[size] = await measure(row, scene, runs);
      else if (values.rows || SIZES[size].hasAllRows) cells[size] = await measure(row, scene, Math.ceil(runs / 4));
    }
  } finally {
    await world.destroy();
  }
}

function misses(row, cells) {
  const allowance = (size) => (size === 'files' && row.status ? results.get(GIT_STATUS)[size].multiple : 0);
  const limit = (size) => (row[size] ?? row.target) + allowance(size);
  return [
    ...sizes
      .filter((size) => !SIZES[size].isNewer && cells[size].multiple > limit(size))
      .map(
        (size) =>
          `${row.name}, ${SIZES[size].label}: ${cells[size].multiple.toFixed(2)} against ${limit(size).toFixed(2)}`,
      ),
    ...sizes
      .filter((size) => cells[size].memory > row.memory)
      .map((size) => `${row.name}, ${SIZES[size].label}: ${Math.round(cells[size].memory)} MB against ${row.memory}`),
  ];
}

const cell = ({ multiple, memory } = {}) =>
  `${multiple?.toFixed(multiple < 10 ? 2 : 1) ?? ''}${memory ? ` (${Math.round(memory)})` : ''}`;
const nodeTimes = [...results.values()]
  .flatMap((cells) => Object.values(cells).map(({ node }) => node))
  .sort((a, b) => a - b);
const missed = [...results].flatMap(([row, cells]) => (row.target ? misses(row, cells) : []));
console.log(
  [
    `Node ${process.version}, ${spawnSync('git', ['--version'], { encoding: 'utf8' }).stdout.trim()}, ${cpus().length} cores of ${cpus()[0].model}.`,
    `Medians as multiples of \`node -e 0\` (${nodeTimes[nodeTimes.length >> 1].toFixed(0)} ms), with peak MB where Node starts.`,
    '',
    `| Path | Target | ${sizes.map((size) => SIZES[size].label).join(' | ')} |`,
    `|---|---|${'---|'.repeat(sizes.length)}`,
    ...[...results].map(
      ([row, cells]) => `| ${row.name} | ${row.target ?? ''} | ${sizes.map((size) => cell(cells[size])).join(' | ')} |`,
    ),
    '',
    missed.length > 0 ? `Missed:\n${missed.map((miss) => `- ${miss}`).join('\n')}` : 'Every target holds.',
  ].join('\n'),
);
const sweeps = positionals.length > 0 ? positionals.map((path) => ['sweep.js', path]) : [['sweep.js']];
for (const [name, ...args] of values.rows ? [] : [['crowd.js'], ...sweeps]) {
  const { status } = spawnSync(process.execPath, [fileURLToPath(new URL(name, import.meta.url)), ...args], {
    stdio: 'inherit',
  });
  process.exitCode ||= status;
}
