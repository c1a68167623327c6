import { requireViewOfLeftovers } from '../../evidence/presence.ts';
import { judgeLeftovers, type Verdict } from '../../evidence/spare-processes.ts';
import { isDebt } from '../../evidence/whose-process.ts';
import { refersTo } from '../../host/liveness.ts';
import type { Proc } from '../../host/platform.ts';
import { keyOf } from '../../host/processes.ts';
import { counted } from '../../host/text.ts';
import type { Check, Finding } from '../check.ts';
import { describeProcesses } from '../describe-processes.ts';

/** The command goes into a briefing that has 2 KB for everything. */
const MAX_COMMAND = 400;
const PORTS_SHOWN = 3;

const described = (verdicts: Verdict[]): Promise<string[]> =>
  describeProcesses(
    verdicts.map(({ proc }) => proc),
    new Map(verdicts.map(({ proc, ports }) => [proc.pid, ports])),
  );

/** `30 ffmpeg processes`. A program chooses its own name, so only a plain one is repeated. */
function counting(verdicts: Verdict[]): string {
  const [name = '', ...others] = new Set(verdicts.map(({ proc }) => proc.name));
  const kind = others.length === 0 && /^[\w.-]{1,20}$/.test(name) ? `${name} ` : '';
  return counted(verdicts.length, `${kind}process`, `${kind}processes`);
}

/** The top process of each tree. */
function topsOf(verdicts: Verdict[]): Proc[] {
  const pids = new Set(verdicts.map(({ proc }) => proc.pid));
  return verdicts.map(({ proc }) => proc).filter(({ ppid }) => !pids.has(ppid));
}

/** Names the top process of each tree. Where those are too many, `--safe` picks the same processes again. */
function safePart(safe: Verdict[]): Finding['safe'] {
  if (safe.length === 0) return undefined;
  const roots = topsOf(safe).map(({ pid }) => pid);
  const sessions = [...new Set(safe.map(({ session }) => session.id))];
  const command = [roots.join(' '), `--safe --session ${sessions.join(',')}`]
    .map((selection) => `git gate clean --yes ${selection}`)
    .find(({ length }) => length < MAX_COMMAND);
  return { what: counting(safe), command: command ?? 'git gate clean --yes --safe' };
}

/** What makes these the user's call, such as `a server on port 3000, in use`. */
function cautions(rest: Verdict[]): string {
  const ports = [...new Set(rest.flatMap((verdict) => verdict.ports))];
  const has = (...reasons: string[]): boolean => rest.some(({ spared }) => spared && reasons.includes(spared.reason));
  return [
    ports.length > 0 &&
      `${ports.length > 1 ? 'servers on ports' : 'a server on port'} ${ports.slice(0, PORTS_SHOWN).join(' ')}${ports.length > PORTS_SHOWN ? ' …' : ''}`,
    rest.some(({ tie }) => tie === 'agent') && 'an agent that never exited',
    has('connected', 'manager') && 'in use',
    has('application') && 'a desktop application or virtual machine',
    has('acked') && 'acked earlier',
    has('likely') && "not proved to be that session's",
  ]
    .filter(Boolean)
    .join('; ');
}

function adviceOn(rest: Verdict[]): string {
  if (rest.every(({ tie }) => tie === 'likely'))
    return '`git gate clean` ends only what is proved, so they have to look with `ps -fp PID` and end it themselves.';
  const agents = rest.filter(({ proc, session, spared }) => !spared && refersTo(session.process, proc));
  const forAgents =
    agents.length > 0
      ? ` An agent is ended only when its pid is named (${agents.map(({ proc }) => proc.pid).join(' ')}).`
      : '';
  return `in a terminal, \`git gate clean\` shows what it would end and asks first.${forAgents}`;
}

export const processes: Check = {
  async run(context, { max = 0 }) {
    const { presences, leftovers, answersFor } = context;
    await requireViewOfLeftovers(presences);
    const all = await leftovers();
    const left = all.filter(answersFor);
    const shared = [...new Set(left.filter(({ tie }) => tie === 'shared').map(({ proc }) => proc.name))];
    const notices =
      shared.length > 0 ? [{ count: shared.length, summary: `shared daemons left running: ${shared.join(', ')}` }] : [];
    // All are judged together, since a process of this worktree may be needed by one of another.
    const debt = left.some(isDebt) ? (await judgeLeftovers(context, all)).filter(answersFor).filter(isDebt) : [];
    if (debt.length <= max) return { notices };

    const [clearable, rest] = [debt.filter(({ safe }) => safe), debt.filter(({ safe }) => !safe)];
    const safe = safePart(clearable);
    const outlived = ({ length }: Verdict[]): string => `${counted(length, 'process', 'processes')} outlived a session`;
    const remedies = [
      safe &&
        `\`${safe.command}\` ends ${rest.length > 0 ? 'only what nobody uses' : debt.length > 1 ? 'them' : 'it'}.`,
      rest.length > 0 && `Ending ${safe ? 'the rest' : 'this'} is the user's call: ${adviceOn(rest)}`,
    ];
    return {
      notices,
      finding: {
        count: debt.length,
        limit: max,
        summary:
          rest.length > 0
            ? `${outlived(rest)} (${cautions(rest)})${safe ? `, and ${clearable.length} more that nobody uses` : ''}`
            : `${outlived(debt)}${max > 0 ? ` (limit ${max})` : ''}`,
        items: [...(await described(rest)), ...(await described(clearable))],
        keys: topsOf(debt).map(keyOf),
        remedy: remedies.filter(Boolean).join(' '),
        safe,
      },
    };
  },
};
