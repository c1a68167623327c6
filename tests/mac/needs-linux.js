/** The tests that a Mac skips, by what they need and how their names begin. */
const ON_ANY_MAC = {
  'the mark, or the record of piped servers': [
    "an agent's servers are not debt at its end",
    "a process with no environment is its session's",
    'what a run leaves with no environment is ended',
    'the mark follows a session',
    'a helper that an MCP server forks',
    'where the agent cannot be marked',
  ],
  'start times that are finer than a second': [
    'a directory that was there before counts only for the series',
    'a manager is spared for a child that a person',
  ],
  'the environment of cat': ["the finding's command ends"],
  'a container or a bind mount': ['the file of an agent that died with its container', 'a file system mounted in it'],
  '/proc': [
    'an agent that is silent after losing its terminal',
    'a program with windows is spared',
    'a process that shows no command',
    'an agent’s own lock holds while it lives',
  ],
};

/** Linux's lsof does not say who is connected to a unix socket. tests/host/darwin.test.js covers Apple's. */
const WHEN_SIMULATED = ['a server that a live session uses over a unix socket'];

export const NEEDS_LINUX = [
  ...Object.values(ON_ANY_MAC).flat(),
  ...(process.platform === 'darwin' ? [] : WHEN_SIMULATED),
];
