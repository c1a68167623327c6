import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** Writes a file that takes this much space, on a file system that compresses too. */
export function fill(file, megabytes) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, randomBytes(megabytes * 2 ** 20));
}

/** The paths that a `disk` finding names, largest first. */
export const pathsIn = (finding) => finding?.items.map((item) => item.slice(item.indexOf(': ') + 2)) ?? [];
