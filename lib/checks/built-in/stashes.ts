import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';

export const stashes: Check = {
  async run({ status }, { max = 0 }) {
    const count = (await status()).stashes;
    return count > max ? { notices: [{ count, summary: counted(count, 'stash', 'stashes') }] } : {};
  },
};
