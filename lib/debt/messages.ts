import { counted, quoted } from '../host/text.ts';
import { formatAge, formatSize } from '../host/units.ts';
import type { FindingRecord, MarkerRecord } from '../ledger/records.ts';
import type { StampedFinding } from '../store/schemas.ts';

// How a finding is put into words, wherever it is shown.

/** What each built-in check counts, in the singular and the plural. */
const COUNTED = new Map<string, [string, string?]>([
  ['operation', ['unfinished git operation or commit on no branch', 'commits on no branch']],
  ['processes', ['leftover process', 'leftover processes']],
  ['uncommitted', ['uncommitted file']],
  ['locks', ['stale git lock']],
  ['worktrees', ['idle worktree']],
  ['unpushed', ['unpushed commit']],
  ['stashes', ['stash', 'stashes']],
  ['branches', ['stranded branch', 'stranded branches']],
  ['containers', ['running container']],
  ['disk', ['large file or folder', 'large files or folders']],
]);

type Counted = Pick<FindingRecord, 'check' | 'count' | 'bytes' | 'unknown'>;

/** Such as "2 uncommitted files". It needs only what a note holds. Any name but a built-in check's is quoted. */
export function findingPhrase({ check, count, bytes, unknown }: Counted): string {
  const noun = COUNTED.get(check);
  if (unknown)
    return check === 'config'
      ? 'a mistake in the settings'
      : `the ${noun ? check : quoted(check, 30)} check could not run`;
  const amount = noun ? counted(count, ...noun) : `${count} found by the ${quoted(check, 30)} check`;
  return bytes ? `${amount} (${formatSize(bytes)})` : amount;
}

/** The first `limit` items, and what `rest` says of the others. */
export function firstOf<T>(
  list: T[],
  limit: number,
  render: (item: T) => string | string[],
  rest: (count: number) => string = () => '…',
): string[] {
  return [...list.slice(0, limit).flatMap(render), ...(list.length > limit ? [rest(list.length - limit)] : [])];
}

export function findingPhrases(findings: Counted[], limit = 5): string {
  return firstOf(findings, limit, findingPhrase, (count) => `${count} more`).join(', ');
}

/** How many of a finding's targets are shown, and how much of each. */
export interface Detail {
  items: number;
  width: number;
}

/** What was found and where, without what to do about it. */
export function findingFacts({ check, summary, items, unknown }: StampedFinding, detail: Detail): string {
  const targets = firstOf(items, detail.items, (item) => quoted(item, detail.width)).join(', ');
  return `${unknown || !COUNTED.has(check) ? `${check}: ` : ''}${summary}${targets && `: ${targets}`}.`;
}

export function findingLine(finding: StampedFinding, detail: Detail): string {
  return `${findingFacts(finding, detail)} ${finding.remedy}`;
}

type Dated = { findings: { since: number }[] };

export const ageOf = ({ findings }: Dated): string => formatAge(Math.min(...findings.map(({ since }) => since)));

/** Who left a marker's debt, and when. */
export function leftBy({ by, agent, findings }: Pick<MarkerRecord, 'by' | 'agent'> & Dated): string {
  const who = [by, agent === 'other' || agent === 'manual' ? undefined : agent].flatMap((name) =>
    name ? quoted(name, 40) : [],
  );
  return `left ${who.length > 0 ? `by ${who.join(' with ')} ` : ''}${ageOf({ findings })}`;
}
