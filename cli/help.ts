import type { Command } from './command.ts';

/** A command line, and what it does. */
type Example = [line: string, purpose: string];

/** Each command's place in `git gate help`, and the examples in its own help. */
const GROUPS: Record<string, Record<string, Example[]>> = {
  'Every day': {
    status: [
      ['git gate status', 'What needs you in this repository'],
      ['git gate status ~/src --short', 'One line for every repository in a folder'],
    ],
    show: [['git gate show fix-login', 'What the session on that branch did']],
    run: [['git gate run --worktree fix-login -- claude', 'Start Claude Code in a worktree of its own']],
    resume: [['git gate resume fix-login -m "Use the second option"', 'Answer its question and let it go on']],
    drop: [['git gate drop fix-login --yes', 'Put that work away; restore brings it back']],
    declare: [
      ['git gate declare merge -m "Fixed the login redirect"', 'The work is committed and ready'],
      ['git gate declare ask -m "Keep the old API?"', 'A person must answer first'],
    ],
    check: [['git gate check', 'List what is left behind here']],
    clean: [
      ['git gate clean', 'See which processes it would end'],
      ['git gate clean --yes 4242', 'End only that one'],
    ],
    sweep: [
      ['git gate sweep', 'See what it would remove'],
      ['git gate sweep --landed --yes', 'Remove what has been merged'],
    ],
    restore: [['git gate restore fix-login', 'Bring that worktree back']],
    ack: [['git gate ack processes -m "My dev server" --for 2d', 'Leave them alone for two days']],
    log: [['git gate log --branch fix-login --since 2d', 'What happened on that branch']],
    sync: [['git gate sync', 'Share with origin, and hear from the team']],
    peek: [['git gate peek https://example.com/team/app.git', "That repository's board"]],
  },
  'Set-up': {
    init: [
      ['git gate init', 'Set up the agents that are found here'],
      ['git gate init --agent claude,codex --dry-run', 'See what it would change for these two'],
    ],
    doctor: [['git gate doctor', 'Run it where you start the agent']],
    trust: [['git gate trust', 'Read the commands, then answer y']],
    completion: [
      ['eval "$(git gate completion)"', 'In ~/.bashrc, or after compinit in ~/.zshrc'],
      ['git gate completion fish | source', 'In config.fish'],
    ],
    uninstall: [['git gate uninstall --dry-run', 'See what it would take out']],
  },
  'Plumbing, which hooks and scripts call': {
    start: [['git gate start --json', 'Open a session for a tool that has no hooks']],
    end: [['git gate end --strict', 'Record what is left, and fail if anything is']],
    hook: [['git gate hook claude SessionStart < payload.json', 'Replay a hook']],
  },
};

export const nameOf = ({ usage }: Command): string => usage.split(' ')[0] ?? '';

/** For yargs, which would wrap a command that shared its line with a description. */
export function examplesOf(command: Command): [string, string][] {
  const examples = Object.values(GROUPS).flatMap((group) => group[nameOf(command)] ?? []);
  return examples.flatMap(([line, purpose]) => [
    [`# ${purpose}`, ''],
    [line, ''],
  ]);
}

/** What `git gate help` prints. */
export function overview(commands: Command[]): string {
  const width = Math.max(...commands.map((command) => nameOf(command).length));
  const groups = Object.entries(GROUPS).map(([title, group]) => {
    const members = Object.keys(group).flatMap((name) => commands.filter((command) => nameOf(command) === name));
    const lines = members.map((command) => `  git gate ${nameOf(command).padEnd(width)}  ${command.describe}`);
    return [`${title}:`, ...lines].join('\n');
  });
  return [
    'Makes coding-agent sessions answer for what they leave behind.',
    'Usage: git gate <command> [options]',
    ...groups,
    "`git gate COMMAND -h` gives a command's options and an example, and `git gate --version` the version.",
  ].join('\n\n');
}
