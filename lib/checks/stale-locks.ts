import { lstatSync } from 'node:fs';
import { ifPresent } from '../host/files.ts';
import { counted } from '../host/text.ts';
import { formatDuration } from '../host/units.ts';
import type { Outcome } from './check.ts';

export function olderThan(paths: string[], maxAge: number): string[] {
  const limit = Date.now() - maxAge;
  return paths.filter((path) => (ifPresent(() => lstatSync(path))?.mtimeMs ?? limit) < limit).sort();
}

export function staleLocks(
  paths: string[],
  noun: string,
  { max, maxAge }: { max: number; maxAge: number },
  remedy: string,
): Outcome {
  if (paths.length <= max) return {};
  const summary = `${counted(paths.length, noun)} older than ${formatDuration(maxAge)} (limit ${max})`;
  return { finding: { count: paths.length, limit: max, summary, items: paths, remedy } };
}
