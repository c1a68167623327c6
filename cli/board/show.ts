import { UNREADABLE } from '../../lib/board/assemble.ts';
import { hasId, NameError, namesIn, rowNamed } from '../../lib/board/names.ts';
import { workOf } from '../../lib/board/session-work.ts';
import type { WorkSummary } from '../../lib/git/work-summary.ts';
import { plain } from '../../lib/host/text.ts';
import type { UnreadableNote } from '../../lib/store/team-notes.ts';
import { print, printJson } from '../output.ts';
import { readerOf } from '../reader.ts';
import { kindText, quiet } from '../render/cells.ts';
import { type Field, fieldsOf, QUOTE } from '../render/fields.ts';
import { advisorFor } from '../render/next-steps.ts';
import { type Screen, screenFor, wrap } from '../render/screen.ts';
import { stepLines } from '../render/terminal.ts';
import { type Entry, entriesOf } from './entries.ts';
import { boardHere, type Read } from './read.ts';

const LABEL_WIDTH = 12;

/** Left whole, so that they can be copied. */
const PATHS = ['Path', 'Transcript'];

/** A row by its name, or else an ack or an unreadable note by its id or the start of it. */
function find({ workspace, board }: Read, name: string): Entry | UnreadableNote | NameError {
  try {
    return rowNamed(board, name);
  } catch (error) {
    if (!(error instanceof NameError) || error.kind === 'ambiguous') throw error;
    const acks = entriesOf(board, workspace.store.clone).filter((entry) => entry.kind === 'ack');
    const begun = [...acks, ...board.unreadable].filter(({ id }) => name && id.startsWith(name));
    return acks.find((ack) => hasId(ack, name)) ?? (begun.length === 1 ? begun[0] : undefined) ?? error;
  }
}

function fieldLines(screen: Screen, [label, value]: Field): string[] {
  const room = PATHS.includes(label) ? Number.POSITIVE_INFINITY : screen.columns - LABEL_WIDTH;
  const wrapped = (line: string): string[] =>
    line.startsWith(QUOTE)
      ? wrap(screen, line.slice(QUOTE.length), room - QUOTE.length).map((part) => QUOTE + part)
      : wrap(screen, line, room);
  return [value || []]
    .flat()
    .flatMap(wrapped)
    .map((line, index) => screen.paint(quiet((index === 0 ? label : '').padEnd(LABEL_WIDTH))) + line);
}

async function entryLines({ workspace, board }: Read, entry: Entry, work?: WorkSummary): Promise<string[]> {
  const advisor = advisorFor(board, namesIn(board), { root: workspace.repo.root, isHere: true });
  const left = board.markers.find(
    ({ clone, id, state }) =>
      entry.kind === 'session' && clone === entry.clone && id === entry.worktree && state === 'debt',
  );
  const fields = fieldsOf(entry, await readerOf(workspace), work);
  const steps = [
    ...(entry.kind === 'ack' ? [] : advisor.stepsFor(entry)),
    ...(left ? [{ ...advisor.look(left), purpose: 'To see its debt' }] : []),
  ];
  const screen = await screenFor([fields, steps]);
  return [
    screen.bold(`${kindText(entry.kind)} ${entry.id}`),
    ...fields.flatMap((field) => fieldLines(screen, field)),
    ...(steps.length > 0 ? ['', ...stepLines(screen, steps)] : []),
  ];
}

export async function showRecord(name: string, json?: boolean): Promise<number> {
  let read = await boardHere('recent');
  let found = find(read, name);
  if (found instanceof NameError && read.board.omitted) {
    read = await boardHere('all');
    found = find(read, name);
  }
  if (found instanceof NameError) throw found;
  if (!('kind' in found)) {
    if (json) printJson(found);
    else
      print(`The note ${found.id} on ${plain(found.ref)} is ${UNREADABLE[found.why]}. It is carried along untouched.`);
    return 1;
  }
  const work = found.kind === 'session' ? await workOf(read.workspace, found) : undefined;
  if (json) printJson({ ...found, work });
  else print((await entryLines(read, found, work)).join('\n'));
  return 0;
}
