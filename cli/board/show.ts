import { UNREADABLE } from '../../lib/board/assemble.ts';
import { plain, quoted } from '../../lib/host/text.ts';
import { keyOf } from '../../lib/ledger/records.ts';
import type { UnreadableNote } from '../../lib/store/team-notes.ts';
import { print, printJson } from '../output.ts';
import { quiet } from '../render/cells.ts';
import { fieldsOf, QUOTE } from '../render/fields.ts';
import { screenFor, wrap } from '../render/screen.ts';
import { type Entry, entriesOf } from './entries.ts';
import { boardHere } from './read.ts';

const LABEL_WIDTH = 10;
const LISTED = 10;

type Found = Entry | UnreadableNote;

const nameOf = (found: Found): string => ('kind' in found ? keyOf(found) : found.id);

/** By its id, the start of its id, or its whole key: two clones can hold a session of one id. */
function find(candidates: Found[], id: string): Found {
  const exact = candidates.filter((found) => found.id === id || nameOf(found) === id);
  const [found, ...rivals] = exact.length > 0 ? exact : candidates.filter((other) => id && other.id.startsWith(id));
  if (!found) throw new Error(`no record has the id ${quoted(id, 60)}. \`git gate log\` lists them.`);
  if (rivals.length === 0) return found;
  const names = [found, ...rivals].slice(0, LISTED).map((rival) => `  ${nameOf(rival)}`);
  throw new Error([`${rivals.length + 1} records match ${quoted(id, 60)}. Name one:`, ...names].join('\n'));
}

async function entryLines(entry: Entry): Promise<string[]> {
  const fields = fieldsOf(entry);
  const screen = await screenFor(fields);
  const room = screen.columns - LABEL_WIDTH;
  const wrapped = (line: string): string[] =>
    line.startsWith(QUOTE)
      ? wrap(screen, line.slice(QUOTE.length), room - QUOTE.length).map((part) => QUOTE + part)
      : wrap(screen, line, room);
  const body = fields.flatMap(([label, value]) =>
    [value || []]
      .flat()
      .flatMap(wrapped)
      .map((line, index) => screen.paint(quiet((index === 0 ? label : '').padEnd(LABEL_WIDTH))) + line),
  );
  return [screen.bold(`${entry.kind} ${entry.id}`), ...body];
}

export async function showRecord(id: string, json?: boolean): Promise<number> {
  const { workspace, board } = await boardHere();
  const found = find([...entriesOf(board, workspace.store.clone), ...board.unreadable], id);
  if (json) printJson(found);
  else if ('kind' in found) print((await entryLines(found)).join('\n'));
  else print(`The note ${found.id} on ${plain(found.ref)} is ${UNREADABLE[found.why]}. It is carried along untouched.`);
  return 'kind' in found ? 0 : 1;
}
