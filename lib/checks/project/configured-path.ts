import { isAbsolute } from 'node:path';
import { os } from '../../host/built-ins.ts';

export function expandHome(path: string): string {
  return /^~(\/|$)/.test(path) ? os().homedir() + path.slice(1) : path;
}

/** Other paths are relative to the top of each worktree. */
export function isMachinePath(path = ''): boolean {
  return isAbsolute(expandHome(path));
}
