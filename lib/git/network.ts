import { type ExecResult, execTethered } from '../host/exec.ts';
import { SECOND } from '../host/units.ts';
import type { Repo } from './repo.ts';
import { childEnvironment, settingsToEnter } from './run.ts';

/** Runs a git command that talks to a remote, and leaves the exit code to the caller. */
export type NetworkGit = (args: string[], env?: NodeJS.ProcessEnv) => Promise<ExecResult>;

/** With no terminal either, nothing is left that could ask. The user's ssh command and credential helpers still run. */
const NO_PROMPTS: NodeJS.ProcessEnv = {
  GIT_TERMINAL_PROMPT: '0',
  // Being set, it also overrules core.askPass.
  GIT_ASKPASS: '',
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
};

export function networkEnvironment(): NodeJS.ProcessEnv {
  return { ...childEnvironment(), LC_ALL: 'C' };
}

export function withSettings(repo: Repo, args: string[]): string[] {
  return [...settingsToEnter(repo).flatMap((setting) => ['-c', setting]), ...args];
}

/** For workers and `init`. simple-git cannot take the terminal from ssh, nor end it when the gate exits. */
export function unattendedGit(repo: Repo, timeout = 45 * SECOND): NetworkGit {
  const env = { ...networkEnvironment(), ...NO_PROMPTS };
  return (args, more) =>
    execTethered('git', withSettings(repo, args), { cwd: repo.root, env: { ...env, ...more }, timeout });
}
