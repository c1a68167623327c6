import { tryGit, type Where } from './run.ts';

export interface ReflogEntry {
  commit: string;
  message: string;
}

/** Newest first. Empty for a ref that has no reflog. */
export async function readReflog(where: Where, ref: string): Promise<ReflogEntry[]> {
  // Only `log` prints an entry's message. The flags override settings that would add lines or read blobs.
  const flags = ['--walk-reflogs', '--no-show-signature', '--no-mailmap', '--format=%H %gs'];
  const { stdout } = await tryGit(where, ['log', ...flags, ref, '--']);
  return [...stdout.toString().matchAll(/^(\w+) (.*)$/gm)].map(([, commit = '', message = '']) => ({
    commit,
    message,
  }));
}

/** Whether a commit was made on this ref since it was last at `since`, as opposed to the ref being moved to one. */
export async function hasCommitted(where: Where, ref: string, since?: string): Promise<boolean> {
  const entries = await readReflog(where, ref);
  const end = entries.findIndex(({ commit }) => commit === since);
  return entries
    .slice(0, end < 0 ? undefined : end)
    .some(({ message }) => /^(commit|cherry-pick|revert|am)\b/.test(message));
}
