import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';

export const DUMMY_KEY = 'not-a-real-key';

export function readText(path) {
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}

export function writeText(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Sets one value and leaves the rest of the file alone, because the hooks under test may be in it. */
export function setJson(path, keys, value) {
  const text = readText(path) || '{}';
  writeText(path, applyEdits(text, modify(text, keys, value, {})));
}

/** Agents differ on which one carries the trust: the launch directory, its work tree or the main checkout. */
export function foldersToTrust(cwd) {
  const { status, stdout } = spawnSync(
    'git',
    ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'],
    { cwd, env: { PATH: process.env.PATH }, encoding: 'utf8' },
  );
  const [workTree, commonDir] = stdout.split('\n');
  return [...new Set([realpathSync(cwd), ...(status === 0 ? [workTree, dirname(commonDir)] : [])])];
}
