/** For a command that reads an index. With `core.fsmonitor` set, git would leave a daemon running for each worktree. */
export const NO_MONITOR = 'core.fsmonitor=false';
