import { git, tryGit } from '../git/run.ts';
import type { Clone } from './clone.ts';
import type { Step } from './plan.ts';
import { readReceipt, updateReceipt } from './receipt.ts';

const KEY = 'gate.govern';

async function ownSetting(clone: Clone): Promise<string | null> {
  const { code, stdout } = await tryGit(clone, ['config', '--local', '--get', KEY]);
  return code === 0 ? stdout.toString().trim() : null;
}

export async function planGovern(clone: Clone, govern: boolean): Promise<Step[]> {
  const before = await ownSetting(clone);
  if (before === String(govern)) return [];
  const apply = async (): Promise<void> => {
    updateReceipt(clone.commonDir, (receipt) => {
      if (receipt.govern === undefined) receipt.govern = before;
    });
    await git(clone, ['config', '--local', '--replace-all', KEY, String(govern)]);
  };
  const who = govern ? 'every session in this clone' : 'only a session under `git gate run`';
  return [{ summary: `set ${KEY} to ${govern}, so that ${who} must declare before it stops`, apply }];
}

export async function planUngovern(clone: Clone): Promise<Step[]> {
  const { govern } = readReceipt(clone.commonDir);
  if (govern === undefined || [govern, null].includes(await ownSetting(clone))) return [];
  const change = govern === null ? ['--unset-all', KEY] : ['--replace-all', KEY, govern];
  return [{ summary: `put ${KEY} back`, apply: async () => void (await git(clone, ['config', '--local', ...change])) }];
}
