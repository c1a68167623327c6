import { sortChanges } from '../../evidence/whose-file.ts';
import { operationIn } from '../../git/operation.ts';
import { counted } from '../../host/text.ts';
import type { Check, Outcome } from '../check.ts';

export const uncommitted: Check = {
  async run({ repo, status, quiet, inUse }, { max = 0 }) {
    const [{ changes }, operation] = await Promise.all([status(), operationIn(repo)]);
    // Conflicts and staged files only follow from a half-done operation, which has a finding of its own.
    const independent = operation && operation !== 'bisect' ? changes.filter(({ untracked }) => untracked) : changes;
    const { debt, personal } = await sortChanges(repo, independent, quiet);

    const notices: Outcome['notices'] = [];
    const notice = (count: number, why: string): void => {
      if (count > 0) notices.push({ count, summary: `${counted(count, 'uncommitted file')} ${why}` });
    };
    notice(personal.length, "changed between sessions: a person's own work");
    if (inUse) notice(debt.length, 'in use by an open session');
    if (inUse || debt.length <= max) return { notices };
    return {
      notices,
      finding: {
        count: debt.length,
        limit: max,
        summary: `${counted(debt.length, 'uncommitted file')} (limit ${max})`,
        items: debt.map(({ path }) => path),
        remedy: "Read them, commit only what is yours or an earlier agent's, and ask the user about the rest.",
      },
    };
  },
};
