import { GitPluginError, simpleGit } from 'simple-git';
import type { ExecResult } from '../host/exec.ts';
import { randomId } from '../host/hash.ts';
import { endTagged } from '../host/run-streaming.ts';
import { formatDuration } from '../host/units.ts';
import { type NetworkGit, networkEnvironment, withSettings } from './network.ts';
import type { Repo } from './repo.ts';

/** For a command that a person typed: git may ask for a password. It gives up after `patience` with no progress. */
export function attendedGit(repo: Repo, patience: number): NetworkGit {
  return async (args, more) => {
    const call = randomId();
    const env = { ...networkEnvironment(), ...more, GIT_GATE_CALL: call };
    let result: ExecResult | undefined;
    const client = simpleGit({
      baseDir: repo.root,
      timeout: { block: patience },
      // The environment and the settings are the user's own, and a plain `git push` would obey them too.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      unsafe: { allowUnsafeConfigEnvCount: true, allowAbbreviatedOptions: true },
      // By itself, simple-git takes a silent failure for success.
      errors(error, { exitCode, stdOut, stdErr }) {
        if (error instanceof Error && 'plugin' in error) return error;
        result = { code: exitCode ?? 128, stdout: Buffer.concat(stdOut), stderr: Buffer.concat(stdErr).toString() };
        return undefined;
      },
    });
    try {
      await client.env(env).raw(withSettings(repo, args));
      return result as ExecResult;
    } catch (error) {
      // simple-git interrupts git alone, which leaves its ssh or HTTP helper waiting.
      await endTagged(`GIT_GATE_CALL=${call}`, 'SIGTERM');
      const isSilent = error instanceof GitPluginError && error.plugin === 'timeout';
      throw isSilent ? new Error(`no answer for ${formatDuration(patience)}`) : error;
    }
  };
}
