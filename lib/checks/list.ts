import type { Check } from './check.ts';
import { command } from './command.ts';
import { directory } from './directory.ts';
import { lock } from './lock.ts';
import { locks } from './locks.ts';
import { operation } from './operation.ts';
import { processPattern } from './process.ts';
import { processes } from './processes.ts';
import { stashes } from './stashes.ts';
import { uncommitted } from './uncommitted.ts';
import { unpushed } from './unpushed.ts';
import { worktrees } from './worktrees.ts';

/** Worst first, which is the order of every report. */
export const BUILT_IN: Check[] = [operation, processes, uncommitted, locks, worktrees, unpushed, stashes];

/** What a project can define in `.gitgate`. */
export const KINDS: Check[] = [processPattern, directory, lock, command];
