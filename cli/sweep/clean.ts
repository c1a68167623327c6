import { describeProcesses } from '../../lib/checks/describe-processes.ts';
import type { Leftover } from '../../lib/evidence/whose-process.ts';
import type { Proc } from '../../lib/host/platform.ts';
import { counted } from '../../lib/host/text.ts';
import { SECOND } from '../../lib/host/units.ts';
import { refreshMarkers } from '../../lib/sweep/after-sweep.ts';
import { type Cleaned, endLeftovers, planClean } from '../../lib/sweep/end-processes.ts';
import { workspaceHere } from '../command.ts';
import { print, printJson } from '../output.ts';
import { type Consent, consents } from './dialogue.ts';

const GRACE = 5 * SECOND;

const HEADINGS: [Leftover['tie'], string][] = [
  ['shared', 'Left alone, since others may use them'],
  ['likely', 'Left alone, since nothing proves whose they are (look with `ps -fp PID`)'],
  ['proved', 'To end, left by finished sessions'],
];

const processes = (count: number): string => counted(count, 'process', 'processes');

async function listing(heading: string, procs: Proc[]): Promise<string> {
  return procs.length > 0 ? [`${heading}:`, ...(await describeProcesses(procs))].join('\n  ') : '';
}

export async function runClean(options: Consent & { grace?: number }): Promise<number> {
  const { grace = GRACE, json } = options;
  const plan = await planClean((await workspaceHere('read')).store);
  const tied = (wanted: Leftover['tie']): Proc[] => plan.filter(({ tie }) => tie === wanted).map(({ proc }) => proc);
  const count = tied('proved').length;
  if (!json) {
    for (const [tie, heading] of HEADINGS) print(await listing(heading, tied(tie)));
    if (count === 0) print('Nothing to end.');
  }

  const applied = count > 0 ? await consents(options, `End ${processes(count)}?`) : options.yes === true;
  let cleaned: Cleaned = { ended: [], survivors: [] };
  if (applied) {
    const workspace = await workspaceHere('write');
    cleaned = await endLeftovers(workspace.store, plan, grace);
    await refreshMarkers(workspace);
  }
  const { ended, survivors } = cleaned;
  if (json) {
    printJson({
      applied,
      processes: plan.map(({ proc: { pid, name }, session, tie }) => ({
        pid,
        name,
        session: session.id,
        action: tie === 'proved' ? 'end' : 'keep',
        reason: tie,
      })),
      ended: ended.map(({ pid }) => pid),
      survivors: survivors.map(({ pid }) => pid),
    });
  } else {
    if (ended.length > 0) print(`Ended ${processes(ended.length)}.`);
    print(await listing('Still running', survivors));
  }
  return survivors.length > 0 ? 1 : 0;
}
