import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../config/load-config.ts';
import { CONFIG_FILE } from '../config/read-settings.ts';
import { isPending, runConfigured } from '../config/trust.ts';
import { isVisible, type Repo } from '../git/repo.ts';
import { messageOf } from '../host/errors.ts';
import { readText } from '../host/files.ts';
import { plain, quoted, shellWord } from '../host/text.ts';
import { MINUTE } from '../host/units.ts';
import type { SweepContext } from './context.ts';

const TIMEOUT = 10 * MINUTE;

export interface Teardown {
  /** Why it may not run, with what to do about that. */
  unapproved?: string;
  /** Runs it in the worktree, and returns why the worktree has to stay, if it has to. */
  run(): Promise<string | undefined>;
}

/** The worktree's own `gate.teardown`, which belongs with the setup that it had, or else the one where sweep runs. */
export async function teardownOf(context: SweepContext, worktree: Repo): Promise<Teardown | undefined> {
  const file = join(worktree.root, CONFIG_FILE);
  if (!(context.config.teardown || existsSync(file)) || !isVisible(worktree)) return undefined;
  // Loading the settings takes two processes, which most worktrees can do without.
  const mayHaveOwn = /teardown/i.test(readText(file) ?? '');
  const own = mayHaveOwn ? await loadConfig(worktree) : undefined;
  const config = own?.teardown ? own : context.config;
  const { teardown, committed } = config;
  if (!teardown) return undefined;

  const refusal = async (): Promise<string> => {
    const place = config === own ? ` -C ${shellWord(plain(worktree.root, 1000))}` : '';
    return config === own || (await isPending(context.repo, config, 'teardown'))
      ? `gate.teardown is not approved; a person can approve it with \`git${place} gate trust\``
      : 'gate.teardown is not approved here, since the files that it names differ from those that were approved';
  };
  return {
    unapproved: (await isPending(worktree, config, 'teardown')) ? await refusal() : undefined,
    async run() {
      try {
        const result = await runConfigured(worktree, teardown, committed.teardown === true, TIMEOUT);
        if (result === 'untrusted') return refusal();
        if (result.code === 0) return undefined;
        const lastLine = (result.stderr.trim() || result.stdout.toString().trim()).split('\n').at(-1);
        return `gate.teardown failed with exit code ${result.code}${lastLine ? `: ${quoted(lastLine)}` : ''}`;
      } catch (error) {
        return `gate.teardown failed: ${messageOf(error)}`;
      }
    },
  };
}
