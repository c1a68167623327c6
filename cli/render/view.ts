import { namesIn } from '../../lib/board/names.ts';
import { sectionOf } from '../../lib/board/sections.ts';
import type { Board, BoardSession } from '../../lib/board/types.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { counted, plain } from '../../lib/host/text.ts';
import { formatAge } from '../../lib/host/units.ts';
import {
  ackedSection,
  cloneSection,
  debtSection,
  type Item,
  itemsOf,
  latest,
  noticeSection,
  type Section,
  type Source,
  sessionSection,
} from './board-sections.ts';
import { type Cell, quiet } from './cells.ts';
import { advisorFor, type Origin } from './next-steps.ts';

// What the board says, before it is laid out for a terminal or a page.

export interface View {
  name: string;
  summary: Cell[];
  /** The base branch and the last fetch. */
  context: string[];
  alerts: Cell[];
  sections: Section[];
  /** Its details hold prompts, answers or a command's output. */
  isPrivate?: boolean;
}

export interface NamedBoard {
  name: string;
  board: Board;
  origin?: Origin;
}

/** A repository whose board could not be read. */
export interface Unread {
  name: string;
  error: string;
}

function summaryOf(counts: Record<'waiting' | 'open' | 'silent' | 'owing', number>, isUnknown: boolean): Cell[] {
  const { waiting, open, silent, owing } = counts;
  const noDebt: Cell = isUnknown ? { text: 'debt unknown', tone: 'warn' } : { text: 'no debt', tone: 'good' };
  const cells: (Cell | false)[] = [
    waiting > 0 && { text: `${waiting} ${waiting === 1 ? 'needs' : 'need'} a human`, tone: 'warn' },
    open > 0 && { text: `${open} open`, tone: 'info' },
    silent > 0 && quiet(`${silent} silent for over a day`),
    owing > 0 ? { text: `debt in ${counted(owing, 'worktree')}`, tone: 'bad' } : noDebt,
  ];
  return cells.filter((cell) => cell !== false);
}

function contextOf({ base, fetchedAt }: Board): string[] {
  return [
    ...(base ? [`base ${plain(base, 60)}`] : []),
    fetchedAt === null ? 'never fetched' : `fetched ${formatAge(fetchedAt)}`,
  ];
}

function alertsOf({ repo, board }: Source): Cell[] {
  const line = (text: string): string => plain(repo === undefined ? text : `${repo}: ${text}`, 700);
  return [
    ...board.unknown.map((text): Cell => ({ text: line(text), tone: 'warn' })),
    ...board.warnings.map((text) => quiet(line(text))),
  ];
}

/** One board for all these repositories. `limit` is how many rows a section gets; one that asks nothing gets fewer. */
export function viewOf(boards: NamedBoard[], limit: number, unread: Unread[] = []): View {
  const count = boards.length + unread.length;
  const only = count === 1 ? boards[0] : undefined;
  const sources = boards.map(({ name, board, origin }): Source => {
    const names = namesIn(board);
    return { repo: only ? undefined : name, board, names, advisor: origin && advisorFor(board, names, origin) };
  });
  const listed = itemsOf(sources, ({ sessions }) => sessions.filter(sectionOf));
  const bySection = groupBy(listed, ({ row }) => sectionOf(row) ?? '');
  const under = (section: ReturnType<typeof sectionOf>): Item<BoardSession>[] => bySection.get(section ?? '') ?? [];
  const debt = debtSection(sources, limit);
  const [waiting, open] = [under('waiting'), under('open')];

  return {
    name: only ? plain(only.name) : counted(count, 'repository', 'repositories'),
    summary: summaryOf(
      { waiting: waiting.length, open: open.length, silent: under('silent').length, owing: debt.total },
      unread.length > 0 || boards.some(({ board }) => board.unknown.length > 0),
    ),
    context: only ? contextOf(only.board) : [],
    alerts: [
      ...unread.map(({ name, error }): Cell => ({ text: plain(`${name}: ${error}`, 700), tone: 'bad' })),
      ...sources.flatMap(alertsOf),
    ],
    sections: [
      sessionSection('Needs a human', waiting, limit),
      debt,
      sessionSection('Open', open, limit),
      sessionSection('Not landed', under('unlanded'), Math.ceil(limit / 2)),
      sessionSection('Finished in the last day', under('finished'), Math.ceil(limit / 2), latest),
      ackedSection(sources, limit),
      noticeSection(sources, Math.ceil(limit / 2)),
      cloneSection(sources, Math.ceil(limit / 4)),
    ].filter(({ total }) => total > 0),
    isPrivate: listed.some(({ row }) => row.conversation ?? row.verification ?? row.failure),
  };
}

/** In place of a board that could not be read. */
export function failedView(name: string, why: string): View {
  const alerts: Cell[] = [{ text: plain(why, 600), tone: 'bad' }];
  return { name: plain(name), summary: [{ text: 'not read', tone: 'bad' }], context: [], alerts, sections: [] };
}
