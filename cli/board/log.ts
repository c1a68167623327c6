import { dismissesSession, isDismissal } from '../../lib/board/dismissals.ts';
import { debtOf } from '../../lib/board/marker.ts';
import { namesIn } from '../../lib/board/names.ts';
import { RECENT_RECORDS } from '../../lib/board/read-team.ts';
import { findingPhrase } from '../../lib/debt/messages.ts';
import { plain } from '../../lib/host/text.ts';
import type { Kind } from '../../lib/ledger/records.ts';
import { print, printJson, warn } from '../output.ts';
import {
  ageCell,
  agentCell,
  branchCell,
  type Cell,
  findingsText,
  joined,
  kindText,
  markerRemark,
  ownerOf,
  quiet,
  said,
  sessionRemark,
  stateCell,
} from '../render/cells.ts';
import { screenFor } from '../render/screen.ts';
import { tableLines } from '../render/table.ts';
import { type Entry, entriesOf } from './entries.ts';
import { boardHere } from './read.ts';

export interface LogOptions {
  maxCount?: number;
  all?: boolean;
  kind?: Kind | 'worktree';
  branch?: string;
  since?: number;
  mine?: boolean;
  json?: boolean;
}

const USUAL_COUNT = 50;

/** The state, the branch and the last column. */
function cellsOf(entry: Entry): [Cell, Cell, string] {
  if (entry.kind === 'session') return [stateCell(entry), branchCell(entry), sessionRemark(entry)];
  if (entry.kind === 'ack') {
    const state = quiet(isDismissal(entry) ? 'dropped' : entry.until > Date.now() ? 'acked' : 'expired');
    return [
      state,
      quiet(''),
      `${dismissesSession(entry) ? `session ${entry.marker.id}` : findingPhrase(entry)} ${said(entry.reason)}`,
    ];
  }
  const state: Cell = entry.retired
    ? quiet('retired')
    : { text: entry.state, tone: entry.state === 'ok' ? 'good' : 'bad' };
  return [state, branchCell(entry), joined([findingsText(debtOf(entry)), markerRemark(entry)])];
}

function isWanted(entry: Entry, { kind, branch, since, mine }: LogOptions): boolean {
  return (
    (!kind || entry.kind === kind || kindText(entry.kind) === kind) &&
    (branch === undefined || (entry.kind !== 'ack' && entry.branch === branch)) &&
    (since === undefined || entry.at >= Date.now() - since) &&
    (!mine || entry.own)
  );
}

export async function showLog(options: LogOptions): Promise<void> {
  const { kind, branch, since, mine } = options;
  const count = options.maxCount ?? (options.all || options.json ? Number.POSITIVE_INFINITY : USUAL_COUNT);
  const isLatestOnly = count <= RECENT_RECORDS && !kind && !mine && branch === undefined && since === undefined;
  const { workspace, board } = await boardHere(isLatestOnly ? 'recent' : 'all');
  const wanted = entriesOf(board, workspace.store.clone).filter((entry) => isWanted(entry, options));
  const entries = wanted.slice(0, count);
  if (options.json) return printJson({ records: entries, unreadable: board.unreadable, unknown: board.unknown });

  const { shortId } = namesIn(board);
  const rows = entries.map((entry): Cell[] => {
    const [state, branch, text] = cellsOf(entry);
    const who = [{ text: ownerOf(entry) }, agentCell(entry)];
    return [ageCell(entry.at), quiet(kindText(entry.kind)), state, branch, ...who, quiet(shortId(entry.id)), { text }];
  });
  const columns = ['Age', 'Kind', 'State', 'Branch', 'Owner', 'Agent', 'ID', 'Note'];
  print(rows.length > 0 ? tableLines(await screenFor(rows), { columns, rows }).join('\n') : 'No records.');
  const more = wanted.length - entries.length + (board.omitted ?? 0);
  if (more > 0) print(`  … ${more} more, with --all`);
  for (const text of board.unknown) warn(`! ${plain(text, 600)}`);
}
