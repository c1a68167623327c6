import { readFileSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../host/files.ts';
import type { RawPath } from '../host/tree.ts';

// The layout is that of gitformat-index(5). Asking git instead takes two processes for each worktree.

const HEADER_BYTES = 12;
/** Where each field lies in an entry. */
const [CHANGED, MODIFIED, MODE, SIZE, BLOB] = [0, 8, 24, 36, 40];
/** The rest of an entry's flags mark a conflict, assume-unchanged, skip-worktree or an intent to add. */
const NAME_LENGTH = 0xfff;
/** Git keeps a file's kind and whether its owner may run it. */
const MODE_KEPT = 0o170100;

/** A tracked file as git last saw it. A sweep meets tens of thousands, so each field is read only when it is wanted. */
export class IndexEntry {
  constructor(
    private readonly index: Buffer,
    private readonly at: number,
    private readonly idBytes: number,
  ) {}

  get blob(): string {
    return this.index.toString('hex', this.at + BLOB, this.at + BLOB + this.idBytes);
  }

  /** Node's times are fractions of a millisecond, which cannot hold every nanosecond. */
  private hasTime(field: number, time: number): boolean {
    const { index, at } = this;
    return Math.abs(index.readUInt32BE(at + field) * 1000 + index.readUInt32BE(at + field + 4) / 1e6 - time) < 0.001;
  }

  describes(stats: Stats): boolean {
    const mode = this.index.readUInt32BE(this.at + MODE);
    return (
      (stats.mode & MODE_KEPT) === (stats.isSymbolicLink() ? mode | 0o100 : mode & MODE_KEPT) &&
      stats.size === this.index.readUInt32BE(this.at + SIZE) &&
      this.hasTime(MODIFIED, stats.mtimeMs) &&
      this.hasTime(CHANGED, stats.ctimeMs)
    );
  }
}

export interface Index {
  entries: Map<RawPath, IndexEntry>;
  writtenAt: number;
  /** Whether it may name the blobs of a conflict that has been resolved. */
  recallsConflicts: boolean;
}

/** The worktree's index, if it is in git's usual form and holds exactly `tree`: nothing is staged, hidden or in conflict. */
export function readUnstagedIndex(gitDir: string, tree: string): Index | undefined {
  const file = join(gitDir, 'index');
  const writtenAt = ifPresent(() => statSync(file))?.mtimeMs;
  if (writtenAt === undefined) return undefined;
  const bytes = readFileSync(file);
  if (bytes.toString('latin1', 0, 8) !== 'DIRC\0\0\0\x02') return undefined;
  const idBytes = tree.length / 2;
  const text = bytes.toString('latin1');
  const entries: Index['entries'] = new Map();
  let at = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const nameAt = at + BLOB + idBytes + 2;
    const length = bytes.readUInt16BE(nameAt - 2);
    if (length >= NAME_LENGTH) return undefined;
    entries.set(text.slice(nameAt, nameAt + length), new IndexEntry(bytes, at, idBytes));
    // One to eight NULs pad an entry to a multiple of eight bytes.
    at += (nameAt - at + length + 8) & ~7;
  }
  // The TREE extension opens with the tree that all the entries make, unless one has been staged since.
  const [top] = /^TREE.{4}\0(?:\d+) \d+\n/s.exec(text.slice(at, at + 40)) ?? [];
  const isWhole = top?.includes(`\0${entries.size} `);
  const made = top && bytes.toString('hex', at + top.length, at + top.length + idBytes);
  return isWhole && made === tree ? { entries, writtenAt, recallsConflicts: bytes.includes('REUC', at) } : undefined;
}
