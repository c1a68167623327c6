// npm test -- [FILTER…]: runs the quick tests whose path holds a filter, one uvu file to a core.
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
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

async function run(file) {
  const child = spawn(process.execPath, ['--import', 'tsx', ...skipping, file], {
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

const results = await mapLimited(files, availableParallelism(), run);
const [passed, failed, skipped] = ['passed', 'failed', 'skipped'].map((key) =>
  results.reduce((sum, result) => sum + result[key], 0),
);
console.log(`\n${passed} passed, ${failed} failed, ${skipped} skipped`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
