import { statSync } from 'node:fs';
import { join } from 'node:path';
import { overwrite } from '../host/files.ts';

/** What is private or disposable. Nothing in it ever enters a git object. */
export function privateDir(commonDir: string, ...parts: string[]): string {
  return join(commonDir, 'gate', ...parts);
}

/** The part of the private directory that belongs to one clone id, and that a copy of the clone starts without. */
export function stateDir(commonDir: string, ...parts: string[]): string {
  return privateDir(commonDir, 'state', ...parts);
}

/** Now, by the clock that stamps files. A file server's or a virtual machine's can differ from this process's. */
export function fileClock(commonDir: string): number {
  overwrite(stateDir(commonDir, 'clock'), '\n');
  return statSync(stateDir(commonDir, 'clock')).ctimeMs;
}
