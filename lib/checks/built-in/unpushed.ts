import { remoteTip, remoteTips } from '../../git/refs.ts';
import { countCommits } from '../../git/run.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';

export const unpushed: Check = {
  async run({ repo, refs, config }, { max = 0 }) {
    const { head, branch } = refs;
    const likeliest = [branch, 'HEAD'].flatMap((name) => (name && remoteTip(refs, config.remote, name)) || []);
    // The remotes may have thousands of branches, so those are listed only if neither of these is there.
    const pushed = likeliest.length > 0 ? new Set(likeliest) : remoteTips(refs);
    if (!head || pushed.size === 0 || pushed.has(head)) return {};
    const count = await countCommits(repo, [head, '--not', '--remotes']);
    return count > max ? { notices: [{ count, summary: `${counted(count, 'commit')} on no remote` }] } : {};
  },
};
