import { stateWordOf } from '../../lib/board/attention.ts';
import { dismissesSession, isDismissal } from '../../lib/board/dismissals.ts';
import type { BoardFinding, BoardMarker, BoardSession } from '../../lib/board/types.ts';
import { adviceToPerson } from '../../lib/debt/advice-to-person.ts';
import { findingPhrase } from '../../lib/debt/messages.ts';
import { ackText, type Reader } from '../../lib/debt/report-text.ts';
import type { WorkSummary } from '../../lib/git/work-summary.ts';
import { counted, plain, plainLines, quoted } from '../../lib/host/text.ts';
import { formatAge, formatDuration } from '../../lib/host/units.ts';
import type { Entry } from '../board/entries.ts';
import { branchCell, joined, markerRemark, whyText } from './cells.ts';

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
    ['Path', entry.path && plain(entry.path, 4096)],
  ];
}

const LISTED_FILES = 20;

function workFields({ count, commits, files }: WorkSummary): Field[] {
  const more = (rest: number): string[] => (rest > 0 ? [`and ${rest} more`] : []);
  const sum = (side: 'added' | 'deleted'): number => files.reduce((total, file) => total + (file[side] ?? 0), 0);
  const fileLines = files
    .slice(0, LISTED_FILES)
    .map(
      ({ path, added, deleted }) => `${quoted(path, 300)} ${added === undefined ? 'binary' : `+${added} -${deleted}`}`,
    );
  return [
    [
      'Commits',
      [...commits.map(({ id, subject }) => `${id.slice(0, 8)} ${plain(subject)}`), ...more(count - commits.length)],
    ],
    [
      'Changes',
      [
        `${counted(files.length, 'file')}, +${sum('added')} -${sum('deleted')}`,
        ...fileLines,
        ...more(files.length - LISTED_FILES),
      ],
    ],
  ];
}

function endText({ ended, liveness, governed }: BoardSession): string {
  const unended = { live: 'not yet', gone: 'its agent is gone', unknown: 'not as far as is known here' }[liveness];
  return joined([timeText(ended) ?? unended, !governed && 'it did not have to declare']);
}

function sessionFields(session: BoardSession, work?: WorkSummary): Field[] {
  const { proposal, automatic, ahead, behind = 0, measured, conversation = {}, verification } = session;
  const declared = proposal && `${proposal}${automatic ? ', on its behalf' : ''}`;
  return [
    ['State', joined([stateWordOf(session), whyText(session)], ': ')],
    ['Asked', words(conversation.prompt)],
    ['Answered', words(conversation.answer)],
    ['Question', session.state === 'asking' ? words(conversation.question) : undefined],
    ['Declared', joined([declared ?? undefined, timeText(session.declaredAt)], ', ')],
    ['Note', words(session.note)],
    ['Verify', verification && [verification.passed ? 'passed' : 'failed', ...(words(verification.output) ?? [])]],
    ...placeFields(session),
    ['Base', ahead === undefined ? undefined : `${ahead} ahead, ${behind} behind${measured ? '' : ' when declared'}`],
    ...(work ? workFields(work) : [['Commit', session.head] satisfies Field]),
    ['Started', timeText(session.started)],
    ['Ended', endText(session)],
    ['Transcript', conversation.transcript && plain(conversation.transcript, 4096)],
  ];
}

function findingField({ here, id }: BoardMarker, finding: BoardFinding, reader: Reader): Field {
  const { summary, items, files, remedy, ack, since } = finding;
  const acked = ack && (isDismissal(ack) ? `dropped by ${quoted(ack.by ?? 'unknown', 40)}` : ackText(ack));
  const worded = remedy && reader === 'person' ? adviceToPerson({ ...finding, remedy }, here ? undefined : id) : remedy;
  const advice = worded && `${here ? '' : 'In that worktree: '}${plain(worded, 2000)}`;
  const lines = [
    `${summary ? plain(summary, 1000) : findingPhrase(finding)}, since ${timeText(since)}`,
    ...(items ?? files ?? []).map((item) => `  ${quoted(item, 1000)}`),
    ...(ack ? [`${acked} (ack ${ack.id})`] : advice ? [advice] : []),
  ];
  return [ack ? 'Acked' : 'Debt', lines];
}

function markerFields(marker: BoardMarker, reader: Reader): Field[] {
  return [
    ['State', joined([marker.retired ? 'retired' : marker.state, marker.stale && 'out of date', markerRemark(marker)])],
    ...placeFields(marker),
    ['Commit', marker.head],
    ['Left by', marker.session && `session ${marker.session}`],
    ...marker.findings.map((finding) => findingField(marker, finding, reader)),
    ...marker.notices.map((notice): Field => ['Notice', plain(notice.summary ?? findingPhrase(notice), 400)]),
  ];
}

function kindFields(entry: Entry, reader: Reader, work?: WorkSummary): Field[] {
  if (entry.kind === 'session') return sessionFields(entry, work);
  if (entry.kind === 'marker') return markerFields(entry, reader);
  return [
    ['Accepts', dismissesSession(entry) ? 'a session' : findingPhrase(entry)],
    ['Of', entry.marker.id],
    ['Until', isDismissal(entry) ? 'for good' : timeText(entry.until)],
    ['Reason', words(entry.reason)],
  ];
}

/** `work` is a session's commits, where the caller has asked git for them. */
export function fieldsOf(entry: Entry, reader: Reader, work?: WorkSummary): Field[] {
  const clone = entry.own ? 'this clone' : `clone ${entry.label ? quoted(entry.label, 256) : entry.clone}`;
  return [
    ...kindFields(entry, reader, work),
    [
      'Owner',
      joined([entry.by && quoted(entry.by, 256), clone, entry.agent && `with ${quoted(entry.agent, 256)}`], ', '),
    ],
    ['Changed', timeText(entry.at)],
  ];
}
