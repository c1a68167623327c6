import { labelOf } from '../../lib/board/attention.ts';
import type { BoardFinding, BoardMarker, BoardSession } from '../../lib/board/types.ts';
import { ackText } from '../../lib/debt/report-text.ts';
import { plain, plainLines, quoted } from '../../lib/host/text.ts';
import { formatAge, formatDuration } from '../../lib/host/units.ts';
import type { Entry } from '../board/entries.ts';
import { branchCell, findingText, joined, markerRemark, sessionRemark } from './cells.ts';

// One record in full, as labelled lines of plain text.

/** A label and its value, left out when there is none. */
export type Field = [string, string | string[] | undefined];

/** Marks every line of somebody's own words. */
export const QUOTE = '> ';

const words = (text?: string): string[] | undefined =>
  text ? plainLines(text.trimEnd()).map((line) => QUOTE + line) : undefined;

function timeText(time: number | undefined): string | undefined {
  if (time === undefined) return undefined;
  const relative = time > Date.now() ? `in ${formatDuration(time - Date.now())}` : formatAge(time);
  return `${new Date(time).toISOString().replace(/T(.*)\.\d+Z/, ' $1 UTC')} (${relative})`;
}

function placeFields(entry: BoardSession | BoardMarker): Field[] {
  return [
    ['Branch', entry.branch ? plain(entry.branch, 256) : branchCell({ ...entry, here: false }).text],
    ['Commit', entry.head],
    ['Path', entry.path && plain(entry.path, 4096)],
  ];
}

function sessionFields(session: BoardSession): Field[] {
  const { state, proposal, ahead, behind = 0, measured, liveness, governed } = session;
  const isDismissable = session.own && session.needsHuman && state !== 'awaiting' && liveness === 'gone';
  return [
    ['State', joined([labelOf(session), labelOf(session) !== state && `(${state})`], ' ')],
    ['Declared', joined([proposal ?? undefined, timeText(session.declaredAt)], ', ')],
    ['Why', sessionRemark({ ...session, note: undefined })],
    ...placeFields(session),
    ['Base', ahead === undefined ? undefined : `${ahead} ahead, ${behind} behind${measured ? '' : ' when declared'}`],
    ['Marker', session.worktree],
    ['Liveness', liveness],
    ['Governed', governed ? 'yes' : 'no'],
    ['Started', timeText(session.started)],
    ['Ended', timeText(session.ended)],
    ['Note', words(session.note)],
    [
      'To settle',
      isDismissable ? `git gate declare close --session ${session.id}, or start a session there` : undefined,
    ],
  ];
}

function findingField(marker: BoardMarker, finding: BoardFinding): Field {
  const { check, summary, items, files, remedy, ack, since } = finding;
  const howToAck = `To accept it: git gate ack CHECK --marker ${marker.id} -m WHY`;
  const lines = [
    `${summary ? plain(`${check}: ${summary}`, 1000) : findingText(finding)}, since ${timeText(since)}`,
    ...(items ?? files ?? []).map((item) => `  ${quoted(item, 1000)}`),
    ack ? `${ackText(ack)} (ack ${ack.id})` : remedy ? plain(remedy, 2000) : howToAck,
  ];
  return [ack ? 'Acked' : 'Debt', lines];
}

function markerFields(marker: BoardMarker): Field[] {
  return [
    ['State', joined([marker.retired ? 'retired' : marker.state, marker.stale && 'out of date', markerRemark(marker)])],
    ...placeFields(marker),
    ['Left by', marker.session && `session ${marker.session}`],
    ...marker.findings.map((finding) => findingField(marker, finding)),
    ...marker.notices.map(
      ({ check, count, summary }): Field => ['Notice', plain(`${check}: ${summary ?? count}`, 400)],
    ),
  ];
}

function kindFields(entry: Entry): Field[] {
  if (entry.kind === 'session') return sessionFields(entry);
  if (entry.kind === 'marker') return markerFields(entry);
  return [
    ['Finding', `${plain(entry.check, 256)} ${entry.count}`],
    ['Marker', entry.marker.id],
    ['Until', timeText(entry.until)],
    ['Reason', words(entry.reason)],
  ];
}

export function fieldsOf(entry: Entry): Field[] {
  return [
    ['Owner', joined([entry.by && quoted(entry.by, 256), entry.own ? 'this clone' : `clone ${entry.clone}`], ', ')],
    ['Agent', entry.agent && quoted(entry.agent, 256)],
    ['Changed', `${timeText(entry.at)}, revision ${entry.rev}`],
    ...kindFields(entry),
  ];
}
