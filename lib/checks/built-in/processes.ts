import { requireFullView } from '../../evidence/presence.ts';
import { isDebt } from '../../evidence/whose-process.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';
import { describeProcesses } from '../describe-processes.ts';

export const processes: Check = {
  async run({ presences, leftovers, answersFor }, { max = 0 }) {
    await requireFullView(presences);
    const left = (await leftovers()).filter(answersFor);
    const debt = left.filter(isDebt);
    const shared = [...new Set(left.filter(({ tie }) => tie === 'shared').map(({ proc }) => proc.name))];
    const notices =
      shared.length > 0 ? [{ count: shared.length, summary: `shared daemons left running: ${shared.join(', ')}` }] : [];
    if (debt.length <= max) return { notices };

    const remedies = [
      ...(debt.some(({ tie }) => tie === 'proved')
        ? ["`git gate clean --yes` ends those proved to be that session's."]
        : []),
      ...(debt.some(({ tie }) => tie === 'likely')
        ? ['Some are not proved: look with `ps -fp PID`, and `kill PID` only if it is a leftover.']
        : []),
    ];
    return {
      notices,
      finding: {
        count: debt.length,
        limit: max,
        summary: `${counted(debt.length, 'process', 'processes')} outlived a session (limit ${max})`,
        items: await describeProcesses(debt.map(({ proc }) => proc)),
        remedy: remedies.join(' '),
      },
    };
  },
};
