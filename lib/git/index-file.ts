import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../host/files.ts';
import type { RawPath } from '../host/tree.ts';

// The layout is that of gitformat-index(5). Asking git instead takes two processes for each worktree.

/** A tracked file as git last saw it. Times are in milliseconds. */
export interface IndexEntry {
  blob: string;
  mode: number;
  size: number;
  changed: number;
  modified: number;
}

export interface Index {
  entries: Map<RawPath, IndexEntry>;
  writtenAt: number;
  /** Whether it may name the blobs of a conflict that has been resolved. */
  recallsConflicts: boolean;
}

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
/** The rest of an entry's flags mark a conflict, assume-unchanged, skip-worktree or an intent to add. */
const NAME_LENGTH = 0xfff;

/** The worktree's index, if it is in git's usual form and holds exactly `tree`: nothing is staged, hidden or in conflict. */
export function readUnstagedIndex(gitDir: string, tree: string): Index | undefined {
  const file = join(gitDir, 'index');
  const writtenAt = ifPresent(() => statSync(file))?.mtimeMs;
  if (writtenAt === undefined) return undefined;
  const bytes = readFileSync(file);
  if (bytes.toString('latin1', 0, 8) !== 'DIRC\0\0\0\x02') return undefined;
  const idBytes = tree.length / 2;
  const timeAt = (at: number): number => bytes.readUInt32BE(at) * 1000 + bytes.readUInt32BE(at + 4) / 1e6;
  const entries: Index['entries'] = new Map();
  let at = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const nameAt = at + STAT_BYTES + idBytes + 2;
    const length = bytes.readUInt16BE(nameAt - 2);
    if (length >= NAME_LENGTH) return undefined;
    entries.set(bytes.toString('latin1', nameAt, nameAt + length), {
      changed: timeAt(at),
      modified: timeAt(at + 8),
      mode: bytes.readUInt32BE(at + 24),
      size: bytes.readUInt32BE(at + 36),
      blob: bytes.toString('hex', at + STAT_BYTES, nameAt - 2),
    });
    // One to eight NULs pad an entry to a multiple of eight bytes.
    at += (nameAt - at + length + 8) & ~7;
  }
  // The TREE extension opens with the tree that all the entries make, unless one has been staged since.
  const [top] = /^TREE.{4}\0(?:\d+) \d+\n/s.exec(bytes.toString('latin1', at, at + 40)) ?? [];
  const isWhole = top?.includes(`\0${entries.size} `);
  const made = top && bytes.toString('hex', at + top.length, at + top.length + idBytes);
  return isWhole && made === tree ? { entries, writtenAt, recallsConflicts: bytes.includes('REUC', at) } : undefined;
}
