import { type OwnedChange, whoseChanges } from '../../evidence/whose-file.ts';
import { operationIn } from '../../git/operation.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';

const files = ({ length }: unknown[]): string => counted(length, 'uncommitted file');

function doubtIn(debt: OwnedChange[]): string {
  const unsure = debt.filter((change) => change.unsure).length;
  if (unsure === 0) return '';
  return unsure === debt.length ? " that may be a person's" : `, the last ${unsure} of which may be a person's`;
}

export const uncommitted: Check = {
  async run({ store, repo, status, timeline, owedBy }, { max = 0 }) {
    const [seen, operation] = await Promise.all([status(), operationIn(repo)]);
    const owned = await whoseChanges(store, timeline, repo, seen);
    for (const { party, session } of owned) if (party === 'debt' && session) owedBy(session);
    // Conflicts and staged files only follow from a half-done operation, which has a finding of its own.
    const independent = operation && operation !== 'bisect' ? owned.filter(({ untracked }) => untracked) : owned;
    const of = (wanted: OwnedChange['party']): OwnedChange[] => independent.filter(({ party }) => party === wanted);

    const notices = [
      { count: of('personal').length, summary: `${files(of('personal'))} of a person's own` },
      { count: of('in use').length, summary: `${files(of('in use'))} in use by an open session`, inUse: true },
    ].filter(({ count }) => count > 0);
    const debt = of('debt').sort((a, b) => Number(a.unsure) - Number(b.unsure));
    if (debt.length <= max) return { notices };
    return {
      notices,
      finding: {
        count: debt.length,
        limit: max,
        summary: `${files(debt)}${doubtIn(debt)}${max > 0 ? ` (limit ${max})` : ''}`,
        items: debt.map(({ path }) => path),
        keys: debt.map(({ path }) => path),
        remedy: `Read ${debt.length > 1 ? 'them' : 'it'}, and commit what is an agent's finished work. Leave the rest${doubtIn(debt) && ", and any that may be a person's,"} as it is.`,
      },
    };
  },
};
