import { basename } from 'node:path';
import { groupBy } from '../host/groups.ts';
import { plain, quoted } from '../host/text.ts';
import { formatAge } from '../host/units.ts';
import { keyOf, type LedgerRecord } from '../ledger/records.ts';
import { SHORT_ID_LENGTH } from '../session/find-session.ts';
import { stateWordOf } from './attention.ts';
import { lastHeard, sectionOf } from './sections.ts';
import type { Board, Row } from './types.ts';

// NAME, wherever a command takes one: a branch, a worktree's name, or an id as the board prints it.

export class NameError extends Error {
  constructor(
    readonly kind: 'unknown' | 'ambiguous',
    message: string,
  ) {
    super(message);
  }
}

type Keyed = Pick<LedgerRecord, 'kind' | 'clone' | 'id'>;

const LISTED_CANDIDATES = 10;

/** A word that every shell takes as it is, and that no command takes for a flag. */
const TYPEABLE = /^\w[\w@+:,./-]{0,79}$/;

const rowsOf = ({ sessions, markers, retired }: Board): Row[] => [...sessions, ...markers, ...retired];

const wordsFor = ({ branch, path }: Row): string[] => [...new Set([branch ?? [], path ? basename(path) : []].flat())];

const placeOf = (row: Row): string => `${row.clone}/${row.kind === 'session' ? row.worktree : row.id}`;

const timeOf = (row: Row): number => (row.kind === 'session' ? lastHeard(row) : row.at);

const isListed = (row: Row): boolean => (row.kind === 'session' ? sectionOf(row) !== undefined : row.state === 'debt');

/** Which of a worktree's rows its name means: the lowest. From `PAST` on, the board does not list the row. */
const [CURRENT, FINISHED, DEBT, PAST] = [0, 1, 2, 3];

function rankOf(row: Row): number {
  if (row.kind === 'marker') return row.state === 'debt' ? DEBT : PAST + 2;
  const section = sectionOf(row);
  if (section === 'finished' && !row.removed) return FINISHED;
  if (section && section !== 'finished') return CURRENT;
  return row.settled === 'dropped' ? PAST + 1 : PAST;
}

/** Of rows that share a name, those that it may mean. Where the board lists none, it means the latest, this clone's first. */
function meant(rows: Row[], name: string): Row[] {
  const ranked = rows
    .map((row) => ({ row, rank: rankOf(row) }))
    .sort((a, b) => a.rank - b.rank || Number(b.row.own) - Number(a.row.own) || timeOf(b.row) - timeOf(a.row));
  const listed = ranked.filter(({ rank }) => rank < PAST);
  const perWorktree = [...groupBy(listed, ({ row }) => placeOf(row)).values()].flatMap((group) => {
    // A worktree is often named after the first of several branches that it has had.
    const onBranch = group.filter(({ row }) => row.kind === 'session' && row.branch === name);
    return (onBranch.length > 0 ? onBranch : group).filter(({ rank }, index) => index === 0 || rank === CURRENT);
  });
  return (listed.length > 0 ? perWorktree : ranked.slice(0, 1)).map(({ row }) => row);
}

/** By its id, or by its whole key: two clones can hold a session of one id. */
export const hasId = (record: Keyed, name: string): boolean =>
  record.id === name || (name.endsWith(record.id) && keyOf(record) === name);

export interface Names {
  /** Cuts an id as git does, to a start that no other has. Ids that begin with a time share their first characters. */
  shortId(id: string): string;
  /** The plainest name that means this row and no other, fit to print in a command. */
  nameOf(row: Row): string;
}

export function namesIn(board: Board): Names {
  const rows = rowsOf(board);
  const sharing = groupBy<Keyed>([...rows, ...board.acks], ({ id }) => id.slice(0, SHORT_ID_LENGTH));
  const alike = (id: string): Keyed[] => sharing.get(id.slice(0, SHORT_ID_LENGTH)) ?? [];
  const shortId = (id: string): string => {
    let length = SHORT_ID_LENGTH;
    for (const other of alike(id)) {
      while (other.id !== id && length < id.length && other.id.startsWith(id.slice(0, length))) length++;
    }
    return id.slice(0, length);
  };
  const byBranch = groupBy(rows, ({ branch }) => branch ?? '');
  const byWorktree = groupBy(rows, ({ path = '' }) => path.slice(path.lastIndexOf('/') + 1));
  const means = (word: string, row: Row): boolean => {
    if (row.branch !== word && byBranch.has(word)) return false;
    const [only, rival] = meant([...new Set([...(byBranch.get(word) ?? []), ...(byWorktree.get(word) ?? [])])], word);
    return only === row && !rival && !alike(word).some(({ id }) => id === word);
  };
  return {
    shortId,
    nameOf: (row) =>
      wordsFor(row).find((word) => TYPEABLE.test(word) && means(word, row)) ??
      (alike(row.id).filter(({ id }) => id === row.id).length > 1 ? keyOf(row) : shortId(row.id)),
  };
}

function ambiguity(board: Board, name: string, candidates: Row[]): NameError {
  const { nameOf } = namesIn(board);
  const line = (row: Row): string => {
    const what = row.kind === 'session' ? stateWordOf(row) : row.state === 'debt' ? 'debt' : 'a worktree';
    const whose = row.own ? `in ${plain(row.path ?? '', 200)}` : `by ${quoted(row.by ?? 'unknown', 40)}`;
    return `  ${nameOf(row)}  ${what}${row.branch ? ` on ${quoted(row.branch, 80)}` : ''}, ${whose}, ${formatAge(timeOf(row))}`;
  };
  const rest = candidates.length - LISTED_CANDIDATES;
  const lines = [...candidates.slice(0, LISTED_CANDIDATES).map(line), ...(rest > 0 ? [`  and ${rest} more`] : [])];
  return new NameError('ambiguous', [`${quoted(name, 80)} could mean any of these. Name one:`, ...lines].join('\n'));
}

/**
 * The session, or else the worktree's debt, that a person means by `name`. It tries a whole id, then a branch or a
 * worktree's name, then the start of an id. With `kind`, only rows of that kind count. Throws a `NameError`.
 */
export function rowNamed<K extends Row['kind']>(board: Board, name: string, kind?: K): Extract<Row, { kind: K }> {
  const rows = rowsOf(board).filter((row) => name && (!kind || row.kind === kind));
  const searches = [
    () => rows.filter((row) => hasId(row, name)),
    () =>
      meant(
        rows.filter(({ branch, path }) => branch === name || (path?.endsWith(name) && basename(path) === name)),
        name,
      ),
    // The board makes an id unique among what it has read, which may leave out the team's past.
    () => rows.filter((row) => name.length >= SHORT_ID_LENGTH && row.id.startsWith(name) && isListed(row)),
    () => rows.filter(({ id }) => id.startsWith(name)),
  ];
  for (const search of searches) {
    const found = search();
    if (found.length > 1) throw ambiguity(board, name, found);
    if (found[0]) return found[0] as Extract<Row, { kind: K }>;
  }
  throw new NameError(
    'unknown',
    `no session has the branch, worktree or id ${quoted(name, 80)}. \`git gate status\` lists the current ones, and \`git gate log\` the rest.`,
  );
}

/** For completion: the names of everything that the board lists. */
export function listedNames(board: Board): string[] {
  const { shortId } = namesIn(board);
  const listed = rowsOf(board).filter(isListed);
  const names = listed.flatMap((row) => [...wordsFor(row), shortId(row.id)]);
  return [...new Set(names)].filter((name) => TYPEABLE.test(name));
}
