import { debtOf } from '../../lib/board/marker.ts';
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
  markerRemark,
  ownerOf,
  quiet,
  said,
  sessionRemark,
  stateCell,
} from '../render/cells.ts';
import { shortener } from '../render/ids.ts';
import { screenFor } from '../render/screen.ts';
import { tableLines } from '../render/table.ts';
import { type Entry, entriesOf } from './entries.ts';
import { boardHere } from './read.ts';

export interface LogOptions {
  maxCount?: number;
  all?: boolean;
  kind?: Kind;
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
    const state = quiet(entry.until > Date.now() ? 'acked' : 'expired');
    return [state, quiet(''), `${plain(entry.check, 40)} ${entry.count} ${said(entry.reason)}`];
  }
  const state: Cell = entry.retired
    ? quiet('retired')
    : { text: entry.state, tone: entry.state === 'ok' ? 'good' : 'bad' };
  return [state, branchCell(entry), joined([findingsText(debtOf(entry)), markerRemark(entry)])];
}

function isWanted(entry: Entry, { kind, branch, since, mine }: LogOptions): boolean {
  return (
    (!kind || entry.kind === kind) &&
    (branch === undefined || (entry.kind !== 'ack' && entry.branch === branch)) &&
    (since === undefined || entry.at >= Date.now() - since) &&
    (!mine || entry.own)
  );
}

export async function showLog(options: LogOptions): Promise<void> {
  const { workspace, board } = await boardHere();
  const wanted = entriesOf(board, workspace.store.clone).filter((entry) => isWanted(entry, options));
  const entries = wanted.slice(0, options.maxCount ?? (options.all || options.json ? undefined : USUAL_COUNT));
  if (options.json) return printJson({ records: entries, unreadable: board.unreadable, unknown: board.unknown });

  const short = shortener(board);
  const rows = entries.map((entry): Cell[] => {
    const [state, branch, text] = cellsOf(entry);
    const who = [{ text: ownerOf(entry) }, agentCell(entry)];
    return [ageCell(entry.at), quiet(entry.kind), state, branch, ...who, quiet(short(entry.id)), { text }];
  });
  const columns = ['Age', 'Kind', 'State', 'Branch', 'Owner', 'Agent', 'ID', 'Note'];
  print(rows.length > 0 ? tableLines(await screenFor(rows), { columns, rows }).join('\n') : 'No records.');
  if (wanted.length > entries.length) print(`  … ${wanted.length - entries.length} more, with --all`);
  for (const text of board.unknown) warn(`! ${plain(text, 600)}`);
}
