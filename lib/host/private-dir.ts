import { join } from 'node:path';

/** What is private or disposable. Nothing in it ever enters a git object. */
export function privateDir(commonDir: string, ...parts: string[]): string {
  return join(commonDir, 'gate', ...parts);
}

/** The part of the private directory that belongs to one clone id, and that a copy of the clone starts without. */
export function stateDir(commonDir: string, ...parts: string[]): string {
  return privateDir(commonDir, 'state', ...parts);
}
