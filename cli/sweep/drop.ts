import { counted, quoted } from '../../lib/host/text.ts';
import { type Dropping, planPutAway, putAway } from '../../lib/morning/put-away.ts';
import { resume } from '../../lib/sweep/carry-out.ts';
import { boardHere } from '../board/read.ts';
import { workspaceHere } from '../here.ts';
import { print, printJson, warn } from '../output.ts';
import { resumedText, shown } from '../render/sweep-text.ts';
import { type Consent, consents } from './dialogue.ts';

function planLines({ name, decision, processes, containers, sessions, theirs }: Dropping): string[] {
  const { worktree, head, deletesBranch, runsTeardown, losses = [] } = decision ?? {};
  const programs = [...new Set(processes.map(({ proc }) => proc.name))].slice(0, 5).join(', ');
  const [row] = theirs;
  const steps = [
    processes.length > 0 && `ends ${counted(processes.length, 'process', 'processes')}: ${programs}`,
    containers.length > 0 && `stops ${counted(containers.length, 'container')}: ${containers.join(', ')}`,
    runsTeardown && 'runs gate.teardown',
    worktree && `removes ${worktree.root}`,
    head?.branch && `${deletesBranch ? 'deletes' : 'keeps'} branch ${head.branch}`,
    ...losses.map((loss) => `leaves only in a rescue: ${loss}`),
    sessions.length > 0 && 'clears its row',
    row && `dismisses it for everyone. It is ${quoted(row.by ?? 'unknown', 40)}'s, and their files are not touched`,
  ];
  return [`${shown(name)}:`, ...steps.flatMap((step) => (step ? `  ${shown(step)}` : []))];
}

function doneLine({ name, result }: Dropping): string {
  const { rescue, leftAt } = result?.removal ?? {};
  return shown(
    [
      `Dropped ${name}.`,
      ...(rescue ? [`\`git gate restore ${rescue.name}\` brings it back.`] : []),
      ...(leftAt ? [`Files that changed during the move are in ${leftAt}.`] : []),
    ].join(' '),
  );
}

function droppingJson({ name, refusal, decision, processes, sessions, theirs, result }: Dropping): object {
  return {
    name,
    action: refusal ? 'keep' : theirs.length > 0 ? 'dismiss' : 'drop',
    reason: refusal,
    sessions: [...sessions, ...theirs.filter(({ kind }) => kind === 'session')].map(({ id }) => id),
    path: decision?.worktree?.root ?? null,
    branch: decision?.head.branch ?? null,
    losses: decision?.losses ?? [],
    processes: processes.map(({ proc }) => proc.pid),
    rescue: result?.removal?.rescue.name,
  };
}

export async function runDrop(names: string[], options: Consent): Promise<number> {
  const say = (lines: string[]): void => print(options.json ? '' : lines.join('\n'));
  const tellRefusals = (droppings: Dropping[]): void => {
    for (const { name, refusal } of options.json ? [] : droppings)
      if (refusal) warn(shown(`git gate: cannot drop ${name}: ${refusal}.`));
  };
  const { workspace, board } = await boardHere('recent');
  if (options.yes) say((await resume(workspace.repo.commonDir)).map(resumedText));
  const plan = await planPutAway(workspace, board, names);
  const allowed = plan.droppings.filter(({ refusal }) => !refusal);
  tellRefusals(plan.droppings);
  say(allowed.flatMap(planLines));

  const applied = allowed.length > 0 && (await consents(options, allowed.length > 1 ? 'Drop them?' : 'Drop it?'));
  const outcomes = applied ? await putAway(await workspaceHere('write'), plan) : plan.droppings;
  if (applied) {
    tellRefusals(outcomes.filter(({ result }) => result));
    say(outcomes.filter(({ refusal }) => !refusal).map(doneLine));
  }
  if (options.json) printJson({ applied, dropped: outcomes.map(droppingJson) });
  return outcomes.some(({ refusal }) => refusal) ? 1 : 0;
}
