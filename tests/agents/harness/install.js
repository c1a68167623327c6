import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sharedDir } from './scratch.js';

const MODULES = fileURLToPath(new URL('../clis/node_modules', import.meta.url));

export const PLATFORM = `${process.platform}-${process.arch}`;

/**
 * An absolute path, so that an agent installed on this machine is never picked up from PATH. It is our own
 * link because, with install scripts off, npm's links for Claude Code and OpenCode lead to placeholders.
 */
export function commandFor({ name, entry }) {
  const target = join(MODULES, entry);
  if (!existsSync(target)) throw new Error(`${name} is not installed. Run: npm ci --prefix tests/agents/clis`);
  const link = join(sharedDir('bin'), name);
  if (!existsSync(link)) symlinkSync(target, link);
  return link;
}

export function isInstalledFile(path) {
  return path.startsWith(`${realpathSync(MODULES)}/`);
}
