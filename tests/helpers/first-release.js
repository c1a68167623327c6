import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { CHECKOUT } from './world.js';

/** The commit that wrote format 1. */
const FIRST_RELEASE = 'b42f563';

/** Builds the first release from this project's history, and returns its executable. */
export function buildFirstRelease(world) {
  const cwd = world.path('first-release');
  mkdirSync(cwd);
  symlinkSync(join(CHECKOUT, 'node_modules'), join(cwd, 'node_modules'));
  const script = `git -C "$0" -c safe.directory='*' archive ${FIRST_RELEASE} cli lib .githooks build.js package.json | tar -x && node build.js`;
  const { code, stderr } = world.run('sh', ['-c', script, CHECKOUT], { cwd });
  assert.is(code, 0, stderr);
  return join(cwd, 'dist/git-gate');
}
