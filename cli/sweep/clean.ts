import { describeContainer } from '../../lib/checks/describe-container.ts';
import { describeProcesses } from '../../lib/checks/describe-processes.ts';
import type { Workspace } from '../../lib/config/workspace.ts';
import { findingFacts } from '../../lib/debt/messages.ts';
import type { LeftContainer } from '../../lib/evidence/whose-container.ts';
import type { Leftover } from '../../lib/evidence/whose-process.ts';
import { messageOf } from '../../lib/host/errors.ts';
import { groupBy } from '../../lib/host/groups.ts';
import type { Proc } from '../../lib/host/platform.ts';
import { counted, quoted } from '../../lib/host/text.ts';
import { ID_PATTERN } from '../../lib/ledger/records.ts';
import { markersWithFindings, readRecord } from '../../lib/store/records.ts';
import { refreshMarkers } from '../../lib/sweep/after-sweep.ts';
import { type CleanedUp, endPlanned, planProcesses } from '../../lib/sweep/clean-sessions.ts';
import type { CleanPlan, Selection } from '../../lib/sweep/plan-clean.ts';
import {
  type ContainerPlan,
  type KeptContainer,
  planContainers,
  stopPlanned,
} from '../../lib/sweep/stop-containers.ts';
import { workspaceHere } from '../here.ts';
import { print, printJson, warn } from '../output.ts';
import { type Consent, consents } from './dialogue.ts';

type CleanOptions = Consent & Selection & { grace?: number };

interface Plan extends CleanPlan {
  containers: ContainerPlan;
}

const processes = (count: number): string => counted(count, 'process', 'processes');

const procsOf = (leftovers: Leftover[]): Proc[] => leftovers.map(({ proc }) => proc);

async function listing(heading: string, procs: Proc[]): Promise<string> {
  return procs.length > 0 ? [`${heading}:`, ...(await describeProcesses(procs))].join('\n  ') : '';
}

function containerListing(heading: string, left: LeftContainer[]): string {
  const lines = left.map(({ container }) => describeContainer(container));
  return lines.length > 0 ? [`${heading}:`, ...lines].join('\n  ') : '';
}

function printKept(containers: KeptContainer[]): void {
  for (const [why, kept] of groupBy(containers, ({ why }) => why))
    print(containerListing(`Left running, since ${why}`, kept));
}

async function printPlan({ end, keep, refused, gone, containers }: Plan): Promise<void> {
  const isNamed = ({ proc }: Leftover): boolean => refused.some(({ pid }) => pid === proc.pid);
  const unnamed = keep.filter((kept) => !isNamed(kept));
  for (const [why, kept] of groupBy(unnamed, ({ why }) => why))
    print(await listing(`Left alone, since ${why}`, procsOf(kept)));
  printKept(containers.keep);
  for (const { pid, why } of refused) warn(`git gate: pid ${pid} is left alone, since ${why}.`);
  const spared = keep.filter(isNamed).map(({ proc }) => proc.pid);
  // An agent would take this for leave to do so.
  if (spared.length > 0 && process.stderr.isTTY)
    warn(`git gate: if you are sure, end it yourself: \`kill ${spared.join(' ')}\`.`);
  if (containers.unknown) warn(`git gate: containers are left alone, since ${containers.unknown}.`);
  if (gone.length > 0) print(`No longer running: pid ${gone.join(' ')}.`);
  print(await listing('To end, left by finished sessions', procsOf(end)));
  print(containerListing('Containers to stop, left by finished sessions', containers.stop));
  if (end.length + containers.stop.length === 0) print('Nothing to end.');
}

/** Pids and `--safe` select processes alone. */
async function planFor(workspace: Workspace, selection: Selection): Promise<Plan> {
  const { pids, safe, sessions } = selection;
  const plan = await planProcesses(workspace, selection);
  return { ...plan, containers: pids || safe ? { stop: [], keep: [] } : await planContainers(workspace, sessions) };
}

/** While the question waited, somebody may have begun to use some of it. */
async function stillUnused(workspace: Workspace, shown: Plan, selection: Selection): Promise<Plan> {
  const plan = await planProcesses(workspace, { ...selection, pids: shown.end.map(({ proc }) => proc.pid) });
  const ids = shown.containers.stop.map(({ container }) => container.id);
  const { stop } = ids.length > 0 ? await planContainers(workspace, selection.sessions) : shown.containers;
  return {
    ...plan,
    containers: { ...shown.containers, stop: stop.filter(({ container }) => ids.includes(container.id)) },
  };
}

async function carryOut(shown: Plan, options: CleanOptions): Promise<Omit<CleanedUp, 'keep'>> {
  const workspace = await workspaceHere('write');
  const plan = options.yes ? shown : await stillUnused(workspace, shown, options);
  const cleaned = await endPlanned(workspace, plan, options.grace);
  const containers = await stopPlanned(plan.containers);
  // What was ended is still to be said, as on a full disk.
  await refreshMarkers(workspace).catch((error) =>
    warn(`git gate: the checks could not run again: ${messageOf(error)}`),
  );
  return { ...cleaned, containers };
}

function question({ end, containers: { stop } }: Plan): string {
  const stopping = counted(stop.length, 'container');
  if (end.length === 0) return `Stop ${stopping}?`;
  return `End ${processes(end.length)}${stop.length > 0 ? ` and stop ${stopping}` : ''}?`;
}

function planJson({ end, keep, refused, containers }: Plan): object {
  const row = ({ proc: { pid, name }, session }: Leftover): object => ({ pid, name, session: session.id });
  const containerRow = ({ container: { id, name, engine }, owner }: LeftContainer): object => ({
    ...{ id, name, engine },
    session: owner.session.id,
  });
  return {
    processes: [
      ...end.map((leftover) => ({ ...row(leftover), action: 'end', reason: leftover.tie })),
      ...keep.map((kept) => ({ ...row(kept), action: 'keep', reason: kept.reason, why: kept.why })),
    ],
    containers: [
      ...containers.stop.map((left) => ({ ...containerRow(left), action: 'stop', reason: 'tied' })),
      ...containers.keep.map((kept) => ({ ...containerRow(kept), action: 'keep', reason: kept.reason, why: kept.why })),
    ],
    refused,
  };
}

/** Ending a process gives back none of the space that it took. */
function printDiskDebt({ store }: Workspace): void {
  const findings = markersWithFindings(store).flatMap((marker) => marker.findings);
  for (const finding of findings.filter(({ check, unknown }) => check === 'disk' && !unknown))
    print(`Not deleted: ${findingFacts(finding, { items: 5, width: 300 })}`);
}

export async function runClean(options: CleanOptions): Promise<number> {
  const workspace = await workspaceHere('read');
  for (const id of options.sessions ?? [])
    if (!ID_PATTERN.test(id) || !readRecord(workspace.store, 'session', id))
      throw new Error(`unknown session ${quoted(id, 80)}. \`git gate clean --json\` shows each process's session.`);
  const plan = await planFor(workspace, options);
  if (!options.json) await printPlan(plan);

  const count = plan.end.length + plan.containers.stop.length;
  const applied = count > 0 ? await consents(options, question(plan)) : options.yes === true;
  const { ended = [], survivors = [], containers } = applied ? await carryOut(plan, options) : {};
  const stopped = containers?.stopped ?? [];
  const unstopped = containers?.keep.filter(({ reason }) => reason === 'failed') ?? [];
  if (options.json) {
    printJson({
      applied,
      ...planJson(plan),
      ended: ended.map(({ pid }) => pid),
      survivors: survivors.map(({ pid }) => pid),
      stopped: stopped.map(({ id }) => id),
    });
  } else {
    if (ended.length > 0) print(`Ended ${processes(ended.length)}.`);
    if (stopped.length > 0) print(`Stopped ${counted(stopped.length, 'container')}, and removed none.`);
    print(await listing('Still running', survivors));
    printKept(unstopped);
    if (ended.length > 0) printDiskDebt(workspace);
  }
  return survivors.length + unstopped.length + plan.refused.length > 0 || plan.containers.unknown ? 1 : 0;
}
