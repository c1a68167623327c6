import { countCommits } from '../../git/run.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';

export const unpushed: Check = {
  async run({ repo, refs }, { max = 0 }) {
    const { head, tips } = refs;
    const remoteTips = [...tips].filter(([name]) => name.startsWith('refs/remotes/')).map(([, id]) => id);
    if (!head || remoteTips.length === 0 || remoteTips.includes(head)) return {};
    const count = await countCommits(repo, [head, '--not', '--remotes']);
    return count > max ? { notices: [{ count, summary: `${counted(count, 'commit')} on no remote` }] } : {};
  },
};
