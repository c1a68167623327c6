import { describeProcesses } from '../../lib/checks/describe-processes.ts';
import type { Leftover } from '../../lib/evidence/whose-process.ts';
import { groupBy } from '../../lib/host/groups.ts';
import type { Proc } from '../../lib/host/platform.ts';
import { counted, quoted } from '../../lib/host/text.ts';
import { ID_PATTERN } from '../../lib/ledger/records.ts';
import { readRecord } from '../../lib/store/records.ts';
import { refreshMarkers } from '../../lib/sweep/after-sweep.ts';
import { type Cleaned, endLeftovers } from '../../lib/sweep/end-processes.ts';
import { type CleanPlan, planClean, type Selection } from '../../lib/sweep/plan-clean.ts';
import { workspaceHere } from '../command.ts';
import { print, printJson, warn } from '../output.ts';
import { type Consent, consents } from './dialogue.ts';

type CleanOptions = Consent & Selection & { grace?: number };

const processes = (count: number): string => counted(count, 'process', 'processes');

const procsOf = (leftovers: Leftover[]): Proc[] => leftovers.map(({ proc }) => proc);

async function listing(heading: string, procs: Proc[]): Promise<string> {
  return procs.length > 0 ? [`${heading}:`, ...(await describeProcesses(procs))].join('\n  ') : '';
}

async function printPlan({ end, keep, refused, gone }: CleanPlan): Promise<void> {
  const unnamed = keep.filter(({ proc }) => !refused.some(({ pid }) => pid === proc.pid));
  for (const [why, kept] of groupBy(unnamed, ({ why }) => why))
    print(await listing(`Left alone, since ${why}`, procsOf(kept)));
  for (const { pid, why } of refused) warn(`git gate: pid ${pid} is left alone, since ${why}.`);
  if (gone.length > 0) print(`No longer running: pid ${gone.join(' ')}.`);
  print((await listing('To end, left by finished sessions', procsOf(end))) || 'Nothing to end.');
}

async function carryOut(shown: CleanPlan, options: CleanOptions): Promise<Cleaned> {
  const workspace = await workspaceHere('write');
  // While the question waited, somebody may have begun to use one of them.
  const pids = shown.end.map(({ proc }) => proc.pid);
  const { end, others } = options.yes ? shown : await planClean(workspace, { ...options, pids });
  const cleaned = await endLeftovers(workspace.store, end, others, options.grace);
  await refreshMarkers(workspace);
  return cleaned;
}

export async function runClean(options: CleanOptions): Promise<number> {
  const workspace = await workspaceHere('read');
  for (const id of options.sessions ?? [])
    if (!ID_PATTERN.test(id) || !readRecord(workspace.store, 'session', id))
      throw new Error(`unknown session ${quoted(id, 80)}. \`git gate clean --json\` shows each process's session.`);
  const plan = await planClean(workspace, options);
  if (!options.json) await printPlan(plan);

  const count = plan.end.length;
  const applied = count > 0 ? await consents(options, `End ${processes(count)}?`) : options.yes === true;
  const { ended, survivors } = applied ? await carryOut(plan, options) : { ended: [], survivors: [] };
  if (options.json) {
    const row = ({ proc: { pid, name }, session }: Leftover): object => ({ pid, name, session: session.id });
    printJson({
      applied,
      processes: [
        ...plan.end.map((leftover) => ({ ...row(leftover), action: 'end', reason: leftover.tie })),
        ...plan.keep.map((kept) => ({ ...row(kept), action: 'keep', reason: kept.reason, why: kept.why })),
      ],
      refused: plan.refused,
      ended: ended.map(({ pid }) => pid),
      survivors: survivors.map(({ pid }) => pid),
    });
  } else {
    if (ended.length > 0) print(`Ended ${processes(ended.length)}.`);
    print(await listing('Still running', survivors));
  }
  return survivors.length > 0 || plan.refused.length > 0 ? 1 : 0;
}
