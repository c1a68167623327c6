import { GATE_IDENTITY, SNAPSHOT_MESSAGE } from '../git/objects.ts';
import { git } from '../git/run.ts';
import { readText, replaceFile } from '../host/files.ts';
import { pathOf } from '../store/layout.ts';
import type { Store } from '../store/records.ts';

// A disk image gives two clones one id. Each knows the other by notes under that id which it did not publish itself.

/** How many replaced notes are remembered, and so how far back a remote can be rolled and still be recognised. */
const MAX_REPLACED = 50_000;

/** Beside the private directory, like the clone's id: losing that must not make a clone a stranger to its own notes. */
const publishedFile = ({ commonDir }: Store): string => pathOf(commonDir, 'published');
const short = (blob: string): string => blob.slice(0, 16);
const readPublished = (store: Store): string[] => readText(publishedFile(store))?.split('\n') ?? [];

/** Call before the push, which may succeed without this process hearing of it. */
export function rememberPublished(store: Store, blobs: string[]): void {
  const current = new Set(blobs.map(short));
  const replaced = readPublished(store).filter((blob) => !current.has(blob));
  replaceFile(publishedFile(store), [...replaced.slice(-MAX_REPLACED), ...current].join('\n'));
}

/** What `git push --mirror` sent: the history then starts with a local snapshot, and not with a published commit. */
async function mirroredBlobs(store: Store, tip: string): Promise<string[]> {
  const roots = await git(store, [
    'rev-list',
    '--max-parents=0',
    '--no-commit-header',
    '--format=%H %ce %s',
    tip,
    '--',
  ]);
  const snapshot = roots.split('\n').find((line) => line.endsWith(` ${GATE_IDENTITY.email} ${SNAPSHOT_MESSAGE}`));
  if (!snapshot) return [];
  return (await git(store, ['ls-tree', '-r', '--object-only', snapshot.replace(/ .*/, '')])).split('\n');
}

/** Whether any of `notes`, which bear this clone's id in the ledger at `tip`, came from another clone. */
export async function hasTwin(store: Store, tip: string, notes: { blob: string }[]): Promise<boolean> {
  const published = new Set(readPublished(store));
  const strange = notes.filter(({ blob }) => !published.has(short(blob)));
  if (strange.length === 0) return false;
  const mirrored = new Set(await mirroredBlobs(store, tip));
  return strange.some(({ blob }) => !mirrored.has(blob));
}
