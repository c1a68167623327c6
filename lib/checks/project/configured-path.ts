import { isAbsolute } from 'node:path';

export function expandHome(path: string): string {
  return /^~(\/|$)/.test(path) ? process.getBuiltinModule('node:os').homedir() + path.slice(1) : path;
}

/** Other paths are relative to the top of each worktree. */
export function isMachinePath(path = ''): boolean {
  return isAbsolute(expandHome(path));
}
