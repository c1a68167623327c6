import { type ExecResult, execTethered } from '../host/exec.ts';
import { MINUTE } from '../host/units.ts';
import type { Repo } from './repo.ts';
import { childEnvironment } from './run.ts';

/** Runs a git command that talks to a remote, and leaves the exit code to the caller. */
export type NetworkGit = (args: string[]) => Promise<ExecResult>;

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

/** For hooks and workers. simple-git cannot take the terminal from ssh, nor end it when the gate exits. */
export function unattendedGit({ root }: Repo): NetworkGit {
  const env = { ...networkEnvironment(), ...NO_PROMPTS };
  return (args) => execTethered('git', args, { cwd: root, env, timeout: MINUTE });
}
