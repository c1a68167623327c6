import { codeOf } from './errors.ts';

/** What a null signal says of a pid. Another user's process refuses it, and so does one outside a sandbox. */
export function knock(pid: number): 'answers' | 'refuses' | 'absent' {
  try {
    process.kill(pid, 0);
    return 'answers';
  } catch (error) {
    return codeOf(error) === 'EPERM' ? 'refuses' : 'absent';
  }
}

/** A zombie exists too. A signal to 0 or less would go to a whole group. */
export const pidExists = (pid: number): boolean => pid > 0 && knock(pid) !== 'absent';
