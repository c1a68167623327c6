import type { Check } from './check.ts';
import { command } from './project/command.ts';
import { directory } from './project/directory.ts';
import { lock } from './project/lock-files.ts';
import { locks } from './built-in/git-locks.ts';
import { operation } from './built-in/operation.ts';
import { processPattern } from './project/process-pattern.ts';
import { processes } from './built-in/processes.ts';
import { stashes } from './built-in/stashes.ts';
import { uncommitted } from './built-in/uncommitted.ts';
import { unpushed } from './built-in/unpushed.ts';
import { worktrees } from './built-in/worktrees.ts';

/** Worst first, which is the order of every report. */
export const BUILT_IN: Check[] = [operation, processes, uncommitted, locks, worktrees, unpushed, stashes];

/** What a project can define in `.gitgate`. */
export const KINDS: Check[] = [processPattern, directory, lock, command];
