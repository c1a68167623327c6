import { git, tryGit } from '../git/run.ts';
import type { Clone } from './clone.ts';
import type { Step } from './plan.ts';
import { readReceipt, updateReceipt } from './receipt.ts';

const KEY = 'gate.govern';

async function ownSetting(clone: Clone): Promise<string | null> {
  const { code, stdout } = await tryGit(clone, ['config', '--local', '--get', KEY]);
  return code === 0 ? stdout.toString().trim() : null;
}

export async function planGovern(clone: Clone): Promise<Step[]> {
  const before = await ownSetting(clone);
  if (before === 'true') return [];
  const apply = async (): Promise<void> => {
    updateReceipt(clone.commonDir, (receipt) => {
      receipt.govern = before;
    });
    await git(clone, ['config', '--local', '--replace-all', KEY, 'true']);
  };
  return [{ summary: `set ${KEY}, so that every session in this clone must declare before it stops`, apply }];
}

export async function planUngovern(clone: Clone): Promise<Step[]> {
  const { govern } = readReceipt(clone.commonDir);
  if (govern === undefined || (await ownSetting(clone)) !== 'true') return [];
  const change = govern === null ? ['--unset-all', KEY] : ['--replace-all', KEY, govern];
  return [{ summary: `put ${KEY} back`, apply: async () => void (await git(clone, ['config', '--local', ...change])) }];
}
