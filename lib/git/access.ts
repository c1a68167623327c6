import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { isMissing, isReadOnly } from '../host/errors.ts';

/** Whether the gate may write to this repository. */
export function isWritable(commonDir: string): boolean {
  return [commonDir, join(commonDir, 'gate')].every((path) => {
    try {
      accessSync(path, constants.W_OK);
      return true;
    } catch (error) {
      if (isMissing(error) || isReadOnly(error)) return isMissing(error);
      throw error;
    }
  });
}
