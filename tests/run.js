// npm test -- [FILTER…]: runs the quick tests whose path holds a filter, several uvu files at once.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globSync } from 'tinyglobby';
import { mapLimited } from '../lib/host/async.ts';

const cwd = fileURLToPath(new URL('..', import.meta.url));
const filters = process.argv.slice(2);
/** These start first, so that no core sits idle at the end. */
const SLOW = /property|cut-short|damage|follow|doctor/;
const files = globSync('tests/**/*.test.js', { cwd, ignore: '**/node_modules' })
  .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)))
  .sort((a, b) => Number(SLOW.test(b)) - Number(SLOW.test(a)) || a.localeCompare(b));

const skipping = process.platform === 'darwin' ? ['--import', './tests/mac/skip.js'] : [];

/** Loading tsx takes half a second, and most tests see only the built CLI. */
function importsSource(file) {
  const imports = [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, path]) => path);
  return imports.some((path) => path.endsWith('.ts') || importsSource(join(dirname(file), path)));
}

async function run(file) {
  const loader = importsSource(join(cwd, file)) ? ['--import', 'tsx'] : [];
  const child = spawn(process.execPath, [...loader, ...skipping, file], {
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
  }
  const code = await new Promise((resolve) => child.on('close', resolve));
  const [total, passed, skipped] = ['Total', 'Passed', 'Skipped'].map((label) =>
    Number(new RegExp(`${label}: +(\\d+)`).exec(output)?.[1] ?? 0),
  );
  // A file that crashes, or exits before its summary, counts as a failure.
  const failed = total - passed || Number(code !== 0 || total + skipped === 0);
  console.log(failed ? `FAIL ${file}\n${output}` : `ok   ${file} (${passed}${skipped ? `, ${skipped} skipped` : ''})`);
  return { passed, failed, skipped };
}

// Tests also wait, so one more than there are cores keeps them all busy.
const results = await mapLimited(files, availableParallelism() + 1, run);
const [passed, failed, skipped] = ['passed', 'failed', 'skipped'].map((key) =>
  results.reduce((sum, result) => sum + result[key], 0),
);
console.log(`\n${passed} passed, ${failed} failed, ${skipped} skipped`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
