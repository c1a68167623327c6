import { accessSync, constants, statSync } from 'node:fs';
import { join } from 'node:path';
import { isMissing, isReadOnly } from '../host/errors.ts';
import { isSudoUsers } from '../host/permissions.ts';
import type { Repo } from './repo.ts';

/** Whether the gate may write to this repository. */
export function isWritable(commonDir: string): boolean {
  return [commonDir, join(commonDir, 'gate')].every((path) => {
    try {
      accessSync(path, constants.W_OK);
      return !isSudoUsers(statSync(path));
    } catch (error) {
      if (isMissing(error) || isReadOnly(error)) return isMissing(error);
      throw error;
    }
  });
}

/** Whether git trusts the repository as a matter of course. In someone else's, it is for git to say what may be read. */
export function isUsersOwn({ root, commonDir }: Pick<Repo, 'commonDir'> & Partial<Repo>): boolean {
  const owners = [root ?? commonDir, commonDir].map((path) => statSync(path, { throwIfNoEntry: false })?.uid);
  return owners.every((uid) => uid === process.getuid?.());
}
