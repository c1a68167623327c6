import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** Writes a file that takes this much space, on a file system that compresses too. */
export function fill(file, megabytes) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, randomBytes(megabytes * 2 ** 20));
}

/** The paths that the `disk` check names, largest first. Other tests make entries in /tmp meanwhile, which are left out. */
export function largePaths(repo) {
  const { items = [] } = repo.json('check').findings.find(({ check }) => check === 'disk') ?? {};
  return items.map((item) => item.slice(item.indexOf(': ') + 2)).filter((path) => path.startsWith(repo.world.dir));
}
