import type { Owner } from '../evidence/timeline.ts';

/** What a finding's summary adds when some of its things could not be dated for sure. */
export function doubtAbout(things: { owner: Pick<Owner, 'unsure'> }[]): string {
  const unsure = things.filter(({ owner }) => owner.unsure).length;
  if (unsure === 0) return '';
  return unsure === things.length ? ', unless a person did' : `, unless a person did ${unsure} of them`;
}
