import { lstatSync } from 'node:fs';
import { ifPresent } from '../host/files.ts';
import { counted } from '../host/text.ts';
import { formatDuration } from '../host/units.ts';
import type { CheckContext, Outcome } from './check.ts';

/** The locks that have come of age. The marker expires when the next one does. */
export function olderThan(paths: string[], maxAge: number, { expiresAt }: CheckContext): string[] {
  const isOld = (path: string): boolean => {
    const stats = ifPresent(() => lstatSync(path));
    if (!stats) return false;
    if (stats.mtimeMs + maxAge < Date.now()) return true;
    expiresAt(stats.mtimeMs + maxAge);
    return false;
  };
  return paths.filter(isOld).sort();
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
