import { chmodSync, mkdirSync, readFileSync, renameSync, type Stats, writeFileSync } from 'node:fs';
import { zlib } from '../host/built-ins.ts';
import { attempt } from '../host/errors.ts';
import { ifPresent, removeFile } from '../host/files.ts';
import { digest } from '../host/hash.ts';
import { inheritAccess, makeDirectory, SETGID } from '../host/permissions.ts';
import { asLines } from './history.ts';
import type { ObjectFormat } from './objects.ts';
import { gitBytes } from './run.ts';

// The form is that of gitformat-loose(5). Contents are strings with one character for each byte.

type ObjectType = 'blob' | 'tree' | 'commit';

/** Setting up zlib's usual 256 KB takes longer than compressing a note. */
const SMALL_WINDOW = { windowBits: 10, memLevel: 2 };
const READ_BITS = 0o444;
const ALL_BITS = 0o7777;

const directoryOf = (commonDir: string, id: string): string => `${commonDir}/objects/${id.slice(0, 2)}`;

/** Nothing if the object is in a pack, or is not there. */
export function readLoose(commonDir: string, id: string): string | undefined {
  const loose = ifPresent(() => readFileSync(`${directoryOf(commonDir, id)}/${id.slice(2)}`));
  const stored = loose && zlib().inflateSync(loose).toString('latin1');
  return stored?.slice(stored.indexOf('\0') + 1);
}

/** Git makes a shared repository's directories set-group-id, and its objects then follow those and not the umask. */
function share(path: string, objects: Stats, modeBits: number): void {
  inheritAccess(path, objects, modeBits);
  if (objects.mode & SETGID) attempt(() => chmodSync(path, objects.mode & modeBits));
}

/** Returns the object's id. */
export function writeObject(commonDir: string, format: ObjectFormat, type: ObjectType, content: string): string {
  const stored = Buffer.from(`${type} ${content.length}\0${content}`, 'latin1');
  const id = digest(format, stored);
  const [objects, directory] = [makeDirectory(`${commonDir}/objects`), directoryOf(commonDir, id)];
  if (mkdirSync(directory, { recursive: true })) share(directory, objects, ALL_BITS);
  // `git gc` clears away files of this name that a killed writer left.
  const draft = `${directory}/tmp_obj_gate${process.pid}`;
  try {
    // A tree is mostly ids, which do not compress.
    writeFileSync(draft, zlib().deflateSync(stored, { level: type === 'tree' ? 0 : 1, ...SMALL_WINDOW }));
    share(draft, objects, READ_BITS);
    renameSync(draft, `${directory}/${id.slice(2)}`);
  } catch (error) {
    removeFile(draft);
    throw error;
  }
  return id;
}

/** Gives each of these trees a file of its own again, after `git gc` has packed them. Returns their contents by id. */
export async function unpackTrees(
  commonDir: string,
  format: ObjectFormat,
  ids: string[],
): Promise<Map<string, string>> {
  const output = (await gitBytes({ commonDir }, ['cat-file', '--buffer', '--batch'], { input: asLines(ids) })).toString(
    'latin1',
  );
  const trees = new Map<string, string>();
  const header = /\w+ tree (\d+)\n/y;
  for (let found = header.exec(output); found; found = header.exec(output)) {
    const content = output.slice(header.lastIndex, header.lastIndex + Number(found[1]));
    trees.set(writeObject(commonDir, format, 'tree', content), content);
    header.lastIndex += content.length + 1;
  }
  return trees;
}
