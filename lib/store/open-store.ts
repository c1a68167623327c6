import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isWritable } from '../git/access.ts';
import type { Repo } from '../git/repo.ts';
import { SETGID } from '../host/permissions.ts';
import { realDisk, scratchDisk } from './disk.ts';
import { cloneId } from './identity.ts';
import { storeDir } from './layout.ts';
import { checkUnsettled } from './reconcile.ts';
import { readRecord, type Store } from './records.ts';
import { isOpen } from './schemas.ts';

/** `read` changes no file. `write` throws where it cannot write. `try` writes what it can, and is for hooks. */
export type Access = 'read' | 'write' | 'try';

/** Git marks the directories of a `core.sharedRepository` clone so. */
export const isSharedClone = (commonDir: string): boolean => (statSync(commonDir).mode & SETGID) !== 0;

/** `only` names a session. While that is open, the caller reads no other record, so the others are not checked. */
export async function openStore({ commonDir }: Pick<Repo, 'commonDir'>, access: Access, only?: string): Promise<Store> {
  const readOnly = access === 'read' || !isWritable(commonDir);
  if (readOnly && access === 'write')
    throw new Error(`${commonDir} is read-only, so nothing can be recorded. \`git gate check\` looks without writing.`);
  const disk = readOnly ? scratchDisk() : realDisk;
  const store: Store = {
    commonDir,
    disk,
    readOnly,
    tolerant: access !== 'write',
    clone: await cloneId(commonDir, disk),
  };
  // Records hold what people and their agents wrote.
  if (!existsSync(storeDir(commonDir)) && !isSharedClone(commonDir)) {
    disk.makeDirectory(join(storeDir(commonDir), '..'));
    disk.makeDirectory(storeDir(commonDir), 0o700);
  }
  if (existsSync(join(commonDir, 'gate/state'))) await (await import('./migrate.ts')).migrate(store);
  const session = only === undefined ? undefined : readRecord(store, 'session', only);
  if (!session || !isOpen(session)) await checkUnsettled(store);
  return store;
}
