import { basename, dirname, join } from 'node:path';
import type { Adapter } from '../../agents/adapter.ts';
import { findRepo } from '../../git/repo.ts';
import { createFile, readText, removeFile } from '../../host/files.ts';
import { logError } from '../../store/error-log.ts';
import type { Step } from '../plan.ts';
import { readUserFile } from '../user-file.ts';
import { isExcluded } from './exclude.ts';
import { type HookFile, hookFile, loadAgent } from './hook-file.ts';
import { NO_ORIGINAL, withoutGate } from './settings.ts';

// Git overwrites an ignored file without a word when a commit brings one of that name. So once the user has put settings
// of their own in a hook file that the gate hid, git is shown that file again. info/exclude holds for every worktree,
// so a `.gitignore` beside the file does that.

const ignoreFile = ({ path }: HookFile): string => join(dirname(path), '.gitignore');

const ruleFor = ({ path }: HookFile): string =>
  `# Written by git gate, as this file now has settings of yours.\n!/${basename(path)}\n/.gitignore\n`;

export async function revealOwnSettings(adapter: Adapter, directory: string): Promise<void> {
  const repo = findRepo(directory);
  if (!repo) return;
  try {
    const agent = await loadAgent(adapter);
    const file = hookFile(agent, 'local', repo.root);
    const text = isExcluded(repo.commonDir, agent.files.local) && readUserFile(file.path);
    if (!text || 'plugin' in agent.format) return;
    if (withoutGate(text, agent.format.skeleton, NO_ORIGINAL) !== undefined)
      createFile(ignoreFile(file), ruleFor(file));
  } catch (error) {
    logError(repo.commonDir, 'settings', error);
  }
}

export function planUnreveal(file: HookFile, shown: (path: string) => string): Step[] {
  const path = ignoreFile(file);
  const isOurs = file.scope === 'local' && readText(path) === ruleFor(file);
  return isOurs ? [{ summary: `remove ${shown(path)}`, apply: () => removeFile(path) }] : [];
}
