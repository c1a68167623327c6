import { byUrgency } from '../../lib/board/attention.ts';
import { isDismissal } from '../../lib/board/dismissals.ts';
import { debtOf } from '../../lib/board/marker.ts';
import type { Names } from '../../lib/board/names.ts';
import { lastHeard } from '../../lib/board/sections.ts';
import type { Board, BoardMarker, BoardSession, Row } from '../../lib/board/types.ts';
import { findingPhrase } from '../../lib/debt/messages.ts';
import { ackText } from '../../lib/debt/report-text.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { plain } from '../../lib/host/text.ts';
import { formatAge } from '../../lib/host/units.ts';
import { RETENTION } from '../../lib/store/retention.ts';
import {
  ageCell,
  agentCell,
  branchCell,
  type Cell,
  distanceCell,
  findingsText,
  joined,
  markerRemark,
  ownerOf,
  quiet,
  sessionRemark,
  stateCell,
} from './cells.ts';
import { type Field, fieldsOf } from './fields.ts';
import type { Advisor, Step } from './next-steps.ts';

// The board's tables, over the rows of one repository or of several.

/** The last column is the one that wraps. */
export interface Table {
  columns: string[];
  rows: Cell[][];
}

export interface Details {
  fields: Field[];
  steps: Step[];
}

export interface Section extends Table {
  title: string;
  /** More than `rows` holds, when the view was cut short. */
  total: number;
  steps: Step[];
  /** For the row at that index. Only the page asks. */
  detailsOf?(index: number): Details;
}

/** One repository's board, with what it takes to name its rows. */
export interface Source {
  /** Set where the view has several repositories. */
  repo?: string;
  board: Board;
  names: Names;
  /** Absent for `peek`, whose reader has no clone to run commands in. */
  advisor?: Advisor;
}

export interface Item<R> {
  row: R;
  source: Source;
}

export function itemsOf<R>(sources: Source[], rowsOf: (board: Board) => R[]): Item<R>[] {
  return sources.flatMap((source) => rowsOf(source.board).map((row) => ({ row, source })));
}

function table<I extends Item<unknown>>(
  title: string,
  items: I[],
  limit: number,
  columns: string[],
  cellsOf: (item: I) => Cell[],
): Section {
  const rows = items.slice(0, limit).map((item) => [{ text: plain(item.source.repo ?? '', 60) }, ...cellsOf(item)]);
  const from = items[0]?.source.repo === undefined ? 1 : 0;
  return {
    title,
    total: items.length,
    columns: ['Repo', ...columns].slice(from),
    rows: rows.map((cells) => cells.slice(from)),
    steps: [],
  };
}

/** How many rows at the top of a section may each bring a command. */
const ADVISED_ROWS = 20;

/** Adds each row's details, and the commands: how to look at the first row, and one example of each likeliest step. */
function advised(section: Section, items: Item<Row>[]): Section {
  const [first] = items;
  // Clearing a teammate's row is for `show` to offer, once the reader has looked at it.
  const own = items.slice(0, Math.min(section.rows.length, ADVISED_ROWS)).filter(({ row }) => row.own);
  const likeliest = own.flatMap(({ row, source }) => source.advisor?.stepsFor(row).slice(0, 1) ?? []);
  const examples = [...groupBy(likeliest, ({ purpose }) => purpose).values()].map(([step]) => step);
  return {
    ...section,
    steps: first?.source.advisor ? [first.source.advisor.look(first.row), ...examples] : [],
    detailsOf(index) {
      const { row, source } = items[index] as Item<Row>;
      return { fields: fieldsOf(row, 'person'), steps: source.advisor?.stepsFor(row) ?? [] };
    },
  };
}

export const latest = (a: BoardSession, b: BoardSession): number => lastHeard(b) - lastHeard(a);

export function sessionSection(title: string, items: Item<BoardSession>[], limit: number, order = byUrgency): Section {
  const sorted = items.toSorted((a, b) => order(a.row, b.row));
  const columns = ['State', 'Branch', '+/-', 'Owner', 'Agent', 'Age', 'ID', 'Note'];
  const cellsOf = ({ row, source }: Item<BoardSession>): Cell[] => [
    stateCell(row),
    branchCell(row),
    distanceCell(row),
    { text: ownerOf(row) },
    agentCell(row),
    ageCell(lastHeard(row)),
    quiet(source.names.shortId(row.id)),
    { text: sessionRemark(row) },
  ];
  return advised(table(title, sorted, limit, columns, cellsOf), sorted);
}

const PLACE_COLUMNS = ['Owner', 'Branch', 'Agent', 'Age', 'ID'];

function placeCells({ row, source }: Item<BoardMarker>, time: number): Cell[] {
  return [{ text: ownerOf(row) }, branchCell(row), agentCell(row), ageCell(time), quiet(source.names.shortId(row.id))];
}

const debtSince = (marker: BoardMarker): number => Math.min(...debtOf(marker).map(({ since }) => since));

/** This clone's first, then each owner's together, the owner of the oldest debt first. */
export function debtSection(sources: Source[], limit: number): Section {
  const oldestFirst = itemsOf(sources, ({ markers }) => markers.filter(({ state }) => state === 'debt')).sort(
    ({ row: a }, { row: b }) => Number(b.own) - Number(a.own) || debtSince(a) - debtSince(b),
  );
  const items = [...groupBy(oldestFirst, ({ row }) => ownerOf(row)).values()].flat();
  const cellsOf = (item: Item<BoardMarker>): Cell[] => [
    ...placeCells(item, debtSince(item.row)),
    { text: joined([findingsText(debtOf(item.row)), markerRemark(item.row)]), tone: 'bad' },
  ];
  return advised(table('Debt', items, limit, [...PLACE_COLUMNS, 'Left behind'], cellsOf), items);
}

function latestMarkers(sources: Source[], isWanted: (marker: BoardMarker) => boolean): Item<BoardMarker>[] {
  return itemsOf(sources, ({ markers }) => markers.filter((marker) => !marker.vanished && isWanted(marker))).sort(
    ({ row: a }, { row: b }) => Number(b.own) - Number(a.own) || b.at - a.at,
  );
}

export function ackedSection(sources: Source[], limit: number): Section {
  const items = latestMarkers(sources, ({ findings }) => findings.length > 0).flatMap((item) =>
    item.row.findings.flatMap(({ ack, ...finding }) => (ack && !isDismissal(ack) ? { ...item, finding, ack } : [])),
  );
  return table('Acked', items, limit, [...PLACE_COLUMNS, 'Accepted'], ({ finding, ack, ...item }) => [
    ...placeCells(item, finding.since),
    { text: `${findingPhrase(finding)}, ${ackText(ack)}`, tone: ack.agent ? 'warn' : undefined },
  ]);
}

export function noticeSection(sources: Source[], limit: number): Section {
  const items = latestMarkers(sources, ({ notices, removed }) => notices.length > 0 && !removed);
  return table('Notices', items, limit, [...PLACE_COLUMNS, 'Notice'], (item) => {
    const { own, at, notices } = item.row;
    const text = own ? joined(notices.map(({ summary = '' }) => plain(summary))) : findingsText(notices);
    return [...placeCells(item, at), { text }];
  });
}

export function cloneSection(sources: Source[], limit: number): Section {
  const since = Date.now() - RETENTION;
  const items = itemsOf(sources, ({ clones }) => clones.filter(({ publishedAt }) => publishedAt > since));
  items.sort((a, b) => b.row.publishedAt - a.row.publishedAt);
  return table('Other clones', items, limit, ['Owner', 'Label', 'ID', 'Published'], ({ row }) => [
    { text: ownerOf({ by: row.by }) },
    { text: plain(row.label ?? '', 40) },
    quiet(row.id.slice(0, 8)),
    quiet(formatAge(row.publishedAt)),
  ]);
}
