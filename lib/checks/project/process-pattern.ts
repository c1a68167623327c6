import { isGate, isGateChild } from '../../evidence/gate-processes.ts';
import { requireFullView } from '../../evidence/presence.ts';
import { matchAll } from '../../host/match-all.ts';
import { ownLineage, platform } from '../../host/processes.ts';
import { counted, quoted } from '../../host/text.ts';
import { homeHost } from '../../store/identity.ts';
import type { Check } from '../check.ts';
import { describeProcesses } from '../describe-processes.ts';

export const processPattern: Check = {
  machineWide: () => true,
  async run({ presences, repo }, { process: pattern = /$^/, max = 0, timeout }) {
    // A sandbox keeps the host's name. A container has its own, and is the machine for whoever works in it.
    await requireFullView(presences, homeHost(repo.commonDir) === platform.space().machine);
    const [listed, lineage] = await Promise.all([platform.commandLines(), ownLineage()]);
    const matches = matchAll(
      pattern,
      listed.map(({ cmd = '' }) => cmd),
      Math.ceil(timeout / 5),
    );
    const pids = listed
      .filter(({ pid, ppid }, index) => matches[index] && !lineage.has(pid) && ppid !== process.pid)
      .map(({ pid }) => pid);
    const procs = (await platform.list(pids)).filter((proc) => !isGate(proc) && !isGateChild(proc));
    if (procs.length <= max) return {};
    return {
      finding: {
        count: procs.length,
        limit: max,
        summary: `${counted(procs.length, 'process matches', 'processes match')} ${quoted(pattern.source, 40)} (limit ${max})`,
        items: await describeProcesses(procs),
        remedy: '`git gate clean` lists any that a finished session left. Ask the user before you end the others.',
      },
    };
  },
};
