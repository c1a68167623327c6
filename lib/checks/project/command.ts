import { runConfigured, UNTRUSTED_NOTICE } from '../../config/trust.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';

export const command: Check = {
  async run({ repo }, { command = '', committed = true, max = 0, timeout }) {
    const result = await runConfigured(repo, command, committed, timeout);
    if (result === 'untrusted') return { notices: [{ count: 1, summary: UNTRUSTED_NOTICE }] };
    if (result.code !== 0) throw new Error(`the command exited with ${result.code}. ${result.stderr}`.trim());
    const lines = result.stdout
      .toString()
      .split(/\r?\n/)
      .filter((line) => line.trim());
    if (lines.length <= max) return {};
    return {
      finding: {
        count: lines.length,
        limit: max,
        summary: `its command lists ${counted(lines.length, 'item')} (limit ${max})`,
        items: lines,
        remedy: 'Clear those that a session left, each by its id, and ask the user about the rest.',
      },
    };
  },
  machineWide: () => true,
};
