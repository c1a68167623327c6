import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';

// Not /tmp: Codex's sandbox leaves it writable, and Codex refuses to put its helpers in a HOME there.
const BASE = process.env.AGENT_TEST_TMPDIR ?? '/var/tmp';

let root;

function scratchRoot() {
  if (!root) {
    root = realpathSync(mkdtempSync(join(BASE, 'agent-tests-')));
    process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  }
  return root;
}

/** A new empty directory that lasts until this process exits. */
export function scratchDir(label = 'dir') {
  return mkdtempSync(join(scratchRoot(), `${label}-`));
}

/** The same directory for every caller in this process that gives the same name. */
export function sharedDir(name) {
  const dir = join(scratchRoot(), name);
  mkdirSync(dir, { recursive: true });
  return dir;
}
