import { readFileSync } from 'node:fs';

/** A process's arguments, each whole. Only Linux tells them apart, and a split at spaces could make a flag of a prompt. */
export function argumentsOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').slice(0, -1);
  } catch {
    return [];
  }
}
