import type { CheckKind } from '../config/check-keys.ts';
import { branches } from './built-in/branches.ts';
import { containers } from './built-in/containers.ts';
import { disk } from './built-in/disk.ts';
import { locks } from './built-in/git-locks.ts';
import { operation } from './built-in/operation.ts';
import { processes } from './built-in/processes.ts';
import { stashes } from './built-in/stashes.ts';
import { uncommitted } from './built-in/uncommitted.ts';
import { unpushed } from './built-in/unpushed.ts';
import { worktrees } from './built-in/worktrees.ts';
import type { Check } from './check.ts';
import { command } from './project/command.ts';
import { directory } from './project/directory.ts';
import { lock } from './project/lock-files.ts';
import { processPattern } from './project/process-pattern.ts';

export const CHECKS: Record<CheckKind, Check> = {
  operation,
  processes,
  disk,
  containers,
  uncommitted,
  locks,
  worktrees,
  unpushed,
  stashes,
  branches,
  process: processPattern,
  directory,
  lock,
  command,
};
