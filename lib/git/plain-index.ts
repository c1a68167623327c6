import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, listNames } from '../host/files.ts';

// The layout is that of gitformat-index(5). Reading it spares every check a process, and a line of output for each file.

const VERSION_2 = 'DIRC\0\0\0\x02';
const STAT_BYTES = 40;
/** The byte of an entry's mode that tells its kind, and what that is for a submodule. */
const [KIND, GITLINK] = [26, 0xe0];
/** The other bits of an entry's flags mark assume-unchanged, skip-worktree or a conflict. */
const NAME_LENGTH = 0xfff;

/** This loop runs once for each file, mostly before V8 has compiled it, so it calls nothing. */
function arePlain(index: Buffer, idBytes: number): boolean {
  const fixedBytes = STAT_BYTES + idBytes + 2;
  let at = 12;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const nameAt = at + fixedBytes;
    const length = ((index[nameAt - 2] ?? NAME_LENGTH) << 8) | (index[nameAt - 1] ?? 0);
    const end = nameAt + length;
    if (length >= NAME_LENGTH || index[end] !== 0 || index[end - 1] === 0 || index[at + KIND] === GITLINK) return false;
    at += (fixedBytes + length + 8) & ~7;
  }
  // An extension or the checksum follows, unless the ids have another length.
  return at + idBytes === index.length || /^[A-Z]{4}$/.test(index.toString('latin1', at, at + 4));
}

/** Whether the index is sure to have no submodule and no entry that git overlooks. False in any doubt. */
export function isPlainIndex(gitDir: string): boolean {
  const index = ifPresent(() => readFileSync(join(gitDir, 'index')));
  if (!index || index.length < 12 || index.toString('latin1', 0, 8) !== VERSION_2) return false;
  const isSplit = listNames(gitDir).some((name) => name.startsWith('sharedindex.'));
  return !isSplit && [20, 32].some((idBytes) => arePlain(index, idBytes));
}
