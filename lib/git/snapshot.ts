import { groupBy } from '../host/groups.ts';
import { readLoose, unpackTrees, writeObject } from './loose-objects.ts';
import {
  buildCommit,
  type ObjectFormat,
  SIGNATURE,
  SNAPSHOT_MESSAGE,
  type Snapshot,
  type TreeEdit,
} from './objects.ts';

// A hook changes one note or two. Writing their objects here takes a third of the time that `git fast-import` does.

/** From this many edits on, one git process is quicker than a file for each object. */
const WORTH_A_PROCESS = 30;

/** A mode, a name and the bytes of an id. */
const TREE_ENTRY = { sha1: /\d+ [^\0]+\0.{20}/gs, sha256: /\d+ [^\0]+\0.{32}/gs };
const [FILE_MODE, DIRECTORY_MODE] = ['100644 ', '40000 '];

interface ObjectStore {
  commonDir: string;
  format: ObjectFormat;
}

const isDirectory = (entry: string): boolean => entry.startsWith(DIRECTORY_MODE);
const idIn = (entry: string): string => Buffer.from(entry.slice(entry.indexOf('\0') + 1), 'latin1').toString('hex');

/** What git sorts a tree by: an entry's name, with a slash if it is a directory. */
const keyOf = (entry: string): string =>
  entry.slice(entry.indexOf(' ') + 1, entry.indexOf('\0')) + (isDirectory(entry) ? '/' : '');

/** If the tree is packed, so are most of its `siblings`. One process gets them all, and spares later hooks theirs. */
async function entriesOf({ commonDir, format }: ObjectStore, tree: string, siblings: string[]): Promise<string[]> {
  const wanted = (): string[] => [...new Set([tree, ...siblings.filter(isDirectory).map(idIn)])];
  const content = readLoose(commonDir, tree) ?? (await unpackTrees(commonDir, format, wanted())).get(tree);
  if (content === undefined) throw new Error(`git has lost tree ${tree}`);
  return content.match(TREE_ENTRY[format]) ?? [];
}

/** Writes what these edits make of a tree's entry. Returns its id, or nothing if it is deleted or left empty. */
async function writeEntry(
  store: ObjectStore,
  entries: string[],
  key: string,
  edits: TreeEdit[],
): Promise<string | undefined> {
  const { commonDir, format } = store;
  if (!key.endsWith('/')) {
    const { text, blob } = edits.at(-1) as TreeEdit;
    return text === undefined ? blob : writeObject(commonDir, format, 'blob', Buffer.from(text).toString('latin1'));
  }
  const entry = entries.find((candidate) => candidate.startsWith(`${DIRECTORY_MODE}${key.slice(0, -1)}\0`));
  const inside = edits.map((edit) => ({ ...edit, path: edit.path.slice(key.length) }));
  const content = await edited(store, entry ? await entriesOf(store, idIn(entry), entries) : [], inside);
  return content ? writeObject(commonDir, format, 'tree', content) : undefined;
}

/** The content of a tree once the edits are made. */
async function edited(store: ObjectStore, before: string[], edits: TreeEdit[]): Promise<string> {
  const entries = new Map(before.map((entry) => [keyOf(entry), entry]));
  for (const [key, group] of groupBy(edits, ({ path }) => path.slice(0, path.indexOf('/') + 1) || path)) {
    const [name, id] = [key.replace('/', ''), await writeEntry(store, before, key, group)];
    entries.delete(key);
    if (!id) continue;
    // A file takes the place of a directory of its name, and the other way round.
    entries.delete(key === name ? `${name}/` : name);
    entries.set(
      key,
      `${key === name ? FILE_MODE : DIRECTORY_MODE}${name}\0${Buffer.from(id, 'hex').toString('latin1')}`,
    );
  }
  return [...entries.keys()]
    .sort()
    .map((key) => entries.get(key))
    .join('');
}

/** A commit with no parent, of the tree `from` with these edits. It is the one that `buildCommit` makes, and moves no ref. */
export async function buildSnapshot(
  commonDir: string,
  format: ObjectFormat,
  from: string | undefined,
  edits: TreeEdit[],
): Promise<Snapshot> {
  if (edits.length >= WORTH_A_PROCESS) return buildCommit(commonDir, { tree: from }, edits);
  const store = { commonDir, format };
  const tree = writeObject(
    commonDir,
    format,
    'tree',
    await edited(store, from ? await entriesOf(store, from, []) : [], edits),
  );
  const commit = `tree ${tree}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\n${SNAPSHOT_MESSAGE}\n`;
  return { tree, commit: writeObject(commonDir, format, 'commit', commit) };
}
