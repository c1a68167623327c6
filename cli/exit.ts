import { writeSync } from 'node:fs';

/** Leaves at once, without waiting for a check that ran past its deadline. For short output only. */
export function exitWith(code: number, stdout = '', stderr = ''): never {
  try {
    if (stdout) writeSync(1, stdout);
    if (stderr) writeSync(2, stderr);
  } catch {
    // The agent has stopped listening.
  }
  process.exit(code);
}
