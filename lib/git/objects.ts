import { join } from 'node:path';
import { listNames, removeFile } from '../host/files.ts';
import { digest } from '../host/hash.ts';
import { git, gitBytes, NO_HOOKS } from './run.ts';

export type ObjectFormat = 'sha1' | 'sha256';

export interface Snapshot {
  commit: string;
  tree: string;
}

/** New content, an existing blob, or neither to delete the path. */
export interface TreeEdit {
  path: string;
  text?: string;
  blob?: string;
}

export interface TreeFile {
  path: string;
  /** Absent if the path was deleted. */
  blob?: string;
}

/** Who made a commit that stays in this clone. */
export const GATE_IDENTITY = { name: 'git gate', email: 'git-gate@localhost' };
export const SNAPSHOT_MESSAGE = 'git gate ledger';
/** A day in 1970, in seconds. */
export const LEDGER_EPOCH = 86400;
export const SIGNATURE = `${GATE_IDENTITY.name} <${GATE_IDENTITY.email}> ${LEDGER_EPOCH} +0000`;

export function formatOf(objectId: string): ObjectFormat {
  return objectId.length === 64 ? 'sha256' : 'sha1';
}

export async function objectFormat(commonDir: string): Promise<ObjectFormat> {
  return (await git({ commonDir }, ['rev-parse', '--show-object-format'])) as ObjectFormat;
}

export function objectId(format: ObjectFormat, type: 'blob' | 'tree', content: string): string {
  return digest(format, `${type} ${Buffer.byteLength(content)}\0${content}`);
}

/** The files that differ between two commits; with no `from`, all the files of `to`. */
export async function changedFiles(
  commonDir: string,
  from: string | undefined,
  to: string,
  maxBytes: number,
): Promise<TreeFile[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', from ?? objectId(formatOf(to), 'tree', ''), to];
  const output = await git({ commonDir }, args, { maxBytes });
  return [...output.matchAll(/:\d+ \d+ \w+ (\w+) (\w)\0([^\0]*)\0/g)].map(([, blob, change, path = '']) =>
    change === 'D' ? { path } : { path, blob },
  );
}

/** Blob contents by id. Those over `maxEach` are left out unread. */
export async function readBlobs(
  commonDir: string,
  ids: string[],
  maxEach: number,
  maxTotal: number,
): Promise<Map<string, string>> {
  const blobs = new Map<string, string>();
  if (ids.length === 0) return blobs;
  const sizes = await git({ commonDir }, ['cat-file', '--buffer', '--batch-check'], { input: `${ids.join('\n')}\n` });
  const wanted = [...sizes.matchAll(/^(\w+) blob (\d+)$/gm)].filter(([, , size]) => Number(size) <= maxEach);
  const output = await gitBytes({ commonDir }, ['cat-file', '--buffer', '--batch'], {
    input: wanted.map(([, id]) => `${id}\n`).join(''),
    maxBytes: maxTotal,
  });
  let at = 0;
  for (const [header, id = '', size] of wanted) {
    const start = at + header.length + 1;
    at = start + Number(size) + 1;
    blobs.set(id, output.toString('utf8', start, at - 1));
  }
  return blobs;
}

function editCommand({ path, text, blob }: TreeEdit): string {
  if (text !== undefined) return `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}`;
  return blob ? `M 100644 ${blob} ${path}` : `D ${path}`;
}

/**
 * Builds a commit in one process and moves no ref. It needs no git identity and calls no signer, and its 1970 date
 * puts it last in `git log --all`. Paths must need no quoting.
 */
export async function buildCommit(
  commonDir: string,
  from: { tree?: string; parent?: string },
  edits: TreeEdit[],
): Promise<Snapshot> {
  const stream = [
    'commit refs/gate/draft',
    'mark :1',
    `committer ${SIGNATURE}`,
    `data <<END\n${SNAPSHOT_MESSAGE}\nEND`,
    ...(from.parent ? [`from ${from.parent}`] : []),
    ...(from.tree ? [`M 040000 ${from.tree} ""`] : []),
    ...edits.map(editCommand),
    '',
    'get-mark :1',
    'ls :1 ""',
    // With no `from`, a reset leaves fast-import no ref to write.
    'reset refs/gate/draft',
    '',
    'done\n',
  ];
  try {
    const config = [NO_HOOKS, 'fastimport.unpackLimit=100'];
    const output = await git({ commonDir }, ['fast-import', '--quiet', '--done'], {
      input: stream.join('\n'),
      config,
      blocking: true,
    });
    const [commit = '', , , tree = ''] = output.split(/\s/);
    return { commit, tree };
  } catch (error) {
    for (const name of listNames(commonDir))
      if (name.startsWith('fast_import_crash_')) removeFile(join(commonDir, name));
    throw error;
  }
}
