import { plain, quoted } from '../host/text.ts';
import { formatDuration } from '../host/units.ts';
import { type Ack, unacked } from '../ledger/acks.ts';
import type { Marker, StampedFinding } from '../store/schemas.ts';
import { adviceToPerson } from './advice-to-person.ts';
import type { Report } from './inherited-debt.ts';
import { findingFacts, leftBy } from './messages.ts';

export type Reader = 'agent' | 'person';

export function ackText({ by, agent, until, reason }: Ack): string {
  const who = `${by ? ` by ${quoted(by, 40)}` : ''}${agent ? ` through an agent (${quoted(agent, 20)})` : ''}`;
  return `acked${who} for ${formatDuration(until - Date.now())} more: ${quoted(reason, 120)}`;
}

export function hasDebt({ here, acks }: Report): boolean {
  return unacked(here.findings, acks).length > 0;
}

/** What `end` and `check` print: nothing when there is nothing. `items` is how many targets each finding lists. */
export function reportText({ here, elsewhere, acks }: Report, items: number, reader: Reader = 'agent'): string {
  const advice = (marker: Marker, finding: StampedFinding): string =>
    reader === 'agent' ? finding.remedy : adviceToPerson(finding, marker === here ? undefined : marker.id);
  const debt = (marker: Marker): string[] =>
    unacked(marker.findings, acks).map(
      (finding) => `- ${findingFacts(finding, { items, width: 300 })} ${advice(marker, finding)}`,
    );
  const section = (heading: string, lines: string[]): string[] => (lines.length > 0 ? [heading, ...lines] : []);
  return [
    ...section('Debt in this worktree:', debt(here)),
    ...elsewhere.flatMap((marker) =>
      section(`Debt in ${quoted(marker.worktree.root)}, ${leftBy(marker)}:`, debt(marker)),
    ),
    ...section('Notices:', [
      ...here.findings.flatMap(({ check, summary, stamp }) =>
        [acks.get(stamp) ?? []].flat().map((ack) => `- ${check}: ${summary}, ${ackText(ack)}`),
      ),
      ...here.notices.map(({ check, summary }) => `- ${check}: ${plain(summary, 300)}`),
    ]),
  ].join('\n');
}
