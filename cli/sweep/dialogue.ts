import { SECOND } from '../../lib/host/units.ts';
import { confirm, isInteractive, print } from '../output.ts';

export interface Consent {
  yes?: boolean;
  json?: boolean;
}

/** Whether to carry out the plan that was just shown. JSON is for scripts, so it never asks. */
export async function consents({ yes, json }: Consent, question: string): Promise<boolean> {
  if (yes || json) return yes === true;
  if (isInteractive() && (await confirm(question))) return true;
  print(isInteractive() ? 'Nothing was changed.' : 'Nothing was changed. Add --yes to do it.');
  return false;
}

/** A counter on a terminal's last line, once the work has taken a second. It clears itself when all is done. */
export function progress(verb: string, total: number): (done: number) => void {
  const from = Date.now() + SECOND;
  return (done) => {
    if (process.stderr.isTTY && Date.now() > from)
      process.stderr.write(`\r\x1b[K${done < total ? `${verb} ${done} of ${total}` : ''}`);
  };
}
