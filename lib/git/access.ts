import { accessSync, constants, statSync } from 'node:fs';
import { join } from 'node:path';
import { isMissing, isReadOnly } from '../host/errors.ts';
import { isSudoUsers } from '../host/permissions.ts';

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
