import { changedFiles, formatOf, type ObjectFormat, objectId, readBlobs, type TreeFile } from '../git/objects.ts';
import { codeOf } from '../host/errors.ts';
import { OUTPUT_LIMIT } from '../host/exec.ts';
import { keyOf, type LedgerRecord, MAX_NOTE_BYTES, parseRecord, type Unreadable } from './records.ts';

export const MAX_LEDGER_NOTES = 250_000;
export const MAX_LEDGER_BYTES = 256 * 1024 * 1024;
export const TOO_MANY_NOTES = `the ledger holds more than ${MAX_LEDGER_NOTES} notes, which is the limit`;
export const TOO_MANY_BYTES = `the ledger unpacks to more than the limit of ${MAX_LEDGER_BYTES / 2 ** 20} MB`;

export interface Note {
  /** Where it lies in the tree, at whatever fan-out git chose. */
  path: string;
  blob: string;
  content: LedgerRecord | Unreadable;
}

/** The object that a record's note hangs on: the blob id of its key. */
export function noteIdOf(format: ObjectFormat, record: Pick<LedgerRecord, 'kind' | 'clone' | 'id'>): string {
  return objectId(format, 'blob', keyOf(record));
}

/** One level of fan-out, so that a write rebuilds two small trees. */
export function notePathOf(noteId: string): string {
  return `${noteId.slice(0, 2)}/${noteId.slice(2)}`;
}

export function noteIdAt(path: string): string {
  return path.replaceAll('/', '');
}

/** Git allows other files in a notes tree. */
export function isNotePath(path: string): boolean {
  return /^([0-9a-f]{2}\/)*[0-9a-f]+$/.test(path) && [40, 64].includes(noteIdAt(path).length);
}

/** A record under another's key is broken: it could otherwise pose as that record. No text means too large to read. */
export function readNote(path: string, text: string | undefined): LedgerRecord | Unreadable {
  if (text === undefined) return 'oversized';
  const content = parseRecord(text);
  const id = noteIdAt(path);
  return typeof content === 'string' || noteIdOf(formatOf(id), content) === id ? content : 'broken';
}

/** The notes that differ between two ledger commits; with no `from`, all notes of `to`. */
export async function changedNotes(
  commonDir: string,
  from: string | undefined,
  to: string,
): Promise<{ notes: Note[]; deleted: string[] }> {
  // An entry of the listing is three object ids and a few characters.
  const listed = await changedFiles(commonDir, from, to, MAX_LEDGER_NOTES * (3 * to.length + 24)).catch(
    (error: Error) => {
      throw codeOf(error) === OUTPUT_LIMIT ? new Error(TOO_MANY_NOTES) : error;
    },
  );
  const files = listed.filter(({ path }) => isNotePath(path));
  const present = files.filter((file): file is Required<TreeFile> => file.blob !== undefined);
  if (present.length > MAX_LEDGER_NOTES) throw new Error(TOO_MANY_NOTES);
  const blobs = [...new Set(present.map(({ blob }) => blob))];
  const texts = await readBlobs(commonDir, blobs, MAX_NOTE_BYTES, MAX_LEDGER_BYTES);
  return {
    notes: present.map(({ path, blob }) => ({ path, blob, content: readNote(path, texts.get(blob)) })),
    deleted: files.filter(({ blob }) => !blob).map(({ path }) => path),
  };
}

export async function readNotes(commonDir: string, commit: string | undefined): Promise<Note[]> {
  return commit ? (await changedNotes(commonDir, undefined, commit)).notes : [];
}
