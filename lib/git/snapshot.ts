import { groupBy } from '../host/groups.ts';
import { readObject, writeObject } from './loose-objects.ts';
import {
  buildCommit,
  type ObjectFormat,
  SIGNATURE,
  SNAPSHOT_MESSAGE,
  type Snapshot,
  type TreeEdit,
} from './objects.ts';

/** From this many edits on, one git process is quicker than a file for each object. */
const WORTH_A_PROCESS = 30;

/** A mode, a name and the bytes of an id. */
const TREE_ENTRY = { sha1: /(\d+) ([^\0]+)\0.{20}/gs, sha256: /(\d+) ([^\0]+)\0.{32}/gs };
const DIRECTORY_MODE = '40000';

/** The content of `tree` once the edits are made. The trees and blobs under it are written on the way. */
async function edited(
  commonDir: string,
  format: ObjectFormat,
  tree: string | undefined,
  edits: TreeEdit[],
): Promise<string> {
  // Git sorts a directory as if its name ended in a slash.
  const entries = new Map<string, string>();
  const content = tree ? await readObject(commonDir, 'tree', tree) : '';
  for (const match of content.matchAll(TREE_ENTRY[format]))
    entries.set(match[1] === DIRECTORY_MODE ? `${match[2]}/` : `${match[2]}`, match[0]);

  const idOf = async (key: string, group: TreeEdit[]): Promise<string | undefined> => {
    if (!key.endsWith('/')) {
      const { text, blob } = group.at(-1) as TreeEdit;
      return text === undefined ? blob : writeObject(commonDir, format, 'blob', Buffer.from(text).toString('latin1'));
    }
    const entry = entries.get(key);
    const before = entry && Buffer.from(entry.slice(entry.indexOf('\0') + 1), 'latin1').toString('hex');
    const inside = group.map((edit) => ({ ...edit, path: edit.path.slice(key.length) }));
    const after = await edited(commonDir, format, before, inside);
    return after && writeObject(commonDir, format, 'tree', after);
  };

  for (const [key, group] of groupBy(edits, ({ path }) => path.slice(0, path.indexOf('/') + 1) || path)) {
    const [name, id] = [key.replace('/', ''), await idOf(key, group)];
    entries.delete(key);
    if (!id) continue;
    // A file takes the place of a directory of its name, and the other way round.
    entries.delete(key === name ? `${name}/` : name);
    entries.set(
      key,
      `${key === name ? '100644' : DIRECTORY_MODE} ${name}\0${Buffer.from(id, 'hex').toString('latin1')}`,
    );
  }
  return [...entries.keys()]
    .sort()
    .map((key) => entries.get(key))
    .join('');
}

/** A commit with no parent, of `tree` with these edits. It is the commit that `buildCommit` makes, and moves no ref. */
export async function buildSnapshot(
  commonDir: string,
  format: ObjectFormat,
  from: string | undefined,
  edits: TreeEdit[],
): Promise<Snapshot> {
  if (edits.length >= WORTH_A_PROCESS) return buildCommit(commonDir, { tree: from }, edits);
  const tree = writeObject(commonDir, format, 'tree', await edited(commonDir, format, from, edits));
  const commit = `tree ${tree}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\n${SNAPSHOT_MESSAGE}\n`;
  return { tree, commit: writeObject(commonDir, format, 'commit', commit) };
}
