import { isOpen } from '../../lib/board/attention.ts';
import { debtOf } from '../../lib/board/marker.ts';
import type { Board, BoardMarker, BoardSession } from '../../lib/board/types.ts';
import { ackText } from '../../lib/debt/report-text.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { counted, plain } from '../../lib/host/text.ts';
import { formatAge } from '../../lib/host/units.ts';
import {
  ageCell,
  agentCell,
  branchCell,
  type Cell,
  distanceCell,
  findingsText,
  findingText,
  joined,
  markerRemark,
  ownerOf,
  quiet,
  sessionRemark,
  stateCell,
} from './cells.ts';
import { shortener } from './ids.ts';

// What the board says, before it is laid out for a terminal or a page.

/** The last column is the one that wraps. */
export interface Table {
  columns: string[];
  rows: Cell[][];
}

export interface Section extends Table {
  title: string;
  /** More than `rows` holds, when the view was cut short. */
  total: number;
}

export interface View {
  name: string;
  summary: Cell[];
  /** The base branch and the last fetch. */
  context: string[];
  alerts: Cell[];
  sections: Section[];
}

const debtSince = (marker: BoardMarker): number => Math.min(...debtOf(marker).map(({ since }) => since));

/** This clone's first, then each owner's together, the owner of the oldest debt first. */
function byOwnerAndAge(markers: BoardMarker[]): BoardMarker[] {
  const oldestFirst = markers.toSorted((a, b) => Number(b.own) - Number(a.own) || debtSince(a) - debtSince(b));
  return [...groupBy(oldestFirst, ownerOf).values()].flat();
}

function summaryOf({ unknown }: Board, waiting: number, open: number, owing: number): Cell[] {
  const noDebt: Cell = unknown.length > 0 ? { text: 'debt unknown', tone: 'warn' } : { text: 'no debt', tone: 'good' };
  return [
    ...(waiting > 0 ? [{ text: `${waiting} ${waiting === 1 ? 'needs' : 'need'} a human`, tone: 'warn' } as const] : []),
    ...(open > 0 ? [{ text: `${open} open`, tone: 'info' } as const] : []),
    owing > 0 ? { text: `debt in ${counted(owing, 'worktree')}`, tone: 'bad' } : noDebt,
  ];
}

/** `limit` is how many rows each section gets. Notices, which ask nothing of anyone, get half. */
export function viewOf(name: string, board: Board, limit: number): View {
  const short = shortener(board);
  const section = <T>(
    title: string,
    items: T[],
    columns: string[],
    row: (item: T) => Cell[],
    most = limit,
  ): Section[] =>
    items.length > 0 ? [{ title, columns, total: items.length, rows: items.slice(0, most).map(row) }] : [];
  const sessions = (title: string, items: BoardSession[]): Section[] =>
    section(title, items, ['State', 'Branch', '+/-', 'Owner', 'Agent', 'Age', 'ID', 'Note'], (session) => [
      stateCell(session),
      branchCell(session),
      distanceCell(session),
      { text: ownerOf(session) },
      agentCell(session),
      ageCell(session.declaredAt ?? session.at),
      quiet(short(session.id)),
      { text: sessionRemark(session) },
    ]);
  const placeCells = (marker: BoardMarker, time: number): Cell[] => [
    { text: ownerOf(marker) },
    branchCell(marker),
    agentCell(marker),
    ageCell(time),
    quiet(short(marker.id)),
  ];
  const placeColumns = ['Owner', 'Branch', 'Agent', 'Age', 'ID'];

  const waiting = board.sessions.filter(({ needsHuman }) => needsHuman);
  const open = board.sessions.filter((session) => !session.needsHuman && !session.vanished && isOpen(session));
  const owing = byOwnerAndAge(board.markers.filter(({ state }) => state === 'debt'));
  const current = board.markers
    .filter(({ vanished, findings, notices }) => !vanished && findings.length + notices.length > 0)
    .sort((a, b) => Number(b.own) - Number(a.own) || b.at - a.at);
  const acked = current.flatMap((marker) =>
    marker.findings.flatMap((finding) => (finding.ack ? { marker, finding, ack: finding.ack } : [])),
  );
  const noticed = current.filter(({ notices, removed }) => notices.length > 0 && !removed);

  return {
    name: plain(name),
    summary: summaryOf(board, waiting.length, open.length, owing.length),
    context: [
      ...(board.base ? [`base ${plain(board.base, 60)}`] : []),
      board.fetchedAt === null ? 'never fetched' : `fetched ${formatAge(board.fetchedAt)}`,
    ],
    alerts: [
      ...board.unknown.map((text): Cell => ({ text: plain(text, 600), tone: 'warn' })),
      ...board.warnings.map((text) => quiet(plain(text, 600))),
    ],
    sections: [
      ...sessions('Needs a human', waiting),
      ...section('Debt', owing, [...placeColumns, 'Findings'], (marker) => [
        ...placeCells(marker, debtSince(marker)),
        { text: joined([findingsText(debtOf(marker)), markerRemark(marker)]), tone: 'bad' },
      ]),
      ...sessions('Open', open),
      ...section('Acked', acked, [...placeColumns, 'Finding'], ({ marker, finding, ack }) => [
        ...placeCells(marker, finding.since),
        { text: `${findingText(finding)}, ${ackText(ack)}`, tone: ack.agent ? 'warn' : undefined },
      ]),
      ...section(
        'Notices',
        noticed,
        [...placeColumns, 'Notice'],
        (marker) => [
          ...placeCells(marker, marker.at),
          {
            text: marker.own
              ? joined(marker.notices.map(({ summary = '' }) => plain(summary)))
              : findingsText(marker.notices),
          },
        ],
        Math.ceil(limit / 2),
      ),
    ],
  };
}

/** In place of a board that could not be read. */
export function failedView(name: string, why: string): View {
  const alerts: Cell[] = [{ text: plain(why, 600), tone: 'bad' }];
  return { name: plain(name), summary: [{ text: 'not read', tone: 'bad' }], context: [], alerts, sections: [] };
}
