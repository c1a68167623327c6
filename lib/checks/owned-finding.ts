import type { Owner } from '../evidence/timeline.ts';
import type { CheckContext, Finding, Outcome } from './check.ts';

type Owned = { owner: Pick<Owner, 'session' | 'unsure'> };

function doubtAbout(things: Owned[]): string {
  const unsure = things.filter(({ owner }) => owner.unsure).length;
  if (unsure === 0) return '';
  return unsure === things.length ? ', unless a person did' : `, unless a person did ${unsure} of them`;
}

/** The finding for things that are each dated to a session, if they are over `max`. `summary` ends in what it did. */
export function ownedFinding(
  { owedBy }: CheckContext,
  left: Owned[],
  max: number,
  { summary, ...rest }: Pick<Finding, 'summary' | 'items' | 'keys' | 'remedy'>,
): Outcome {
  for (const { owner } of left) owedBy(owner.session.id);
  if (left.length <= max) return {};
  const limit = max > 0 ? ` (limit ${max})` : '';
  return { finding: { count: left.length, limit: max, summary: summary + doubtAbout(left) + limit, ...rest } };
}
