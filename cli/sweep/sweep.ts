import { listWorktrees } from '../../lib/git/worktrees.ts';
import { counted } from '../../lib/host/text.ts';
import { settleSweep } from '../../lib/sweep/after-sweep.ts';
import { carryOut, type Result, type Resumed, resume } from '../../lib/sweep/carry-out.ts';
import { sweepContext } from '../../lib/sweep/context.ts';
import { planSweep } from '../../lib/sweep/plan.ts';
import { isUnfinished, listRescues } from '../../lib/sweep/rescues.ts';
import { workspaceHere } from '../here.ts';
import { print, printJson, warn } from '../output.ts';
import {
  amountText,
  branchJson,
  MAIN_REASON,
  planText,
  resultJson,
  resultText,
  resumedText,
  summaryText,
} from '../render/sweep-text.ts';
import { type Consent, consents, progress } from './dialogue.ts';

export interface SweepOptions extends Consent {
  olderThan?: number;
  landed?: boolean;
  rescue?: boolean;
}

export async function runSweep(options: SweepOptions): Promise<number> {
  const { yes, json, olderThan, landed, rescue } = options;
  const say = (text: string): void => print(json ? '' : text);
  const workspace = await workspaceHere(yes ? 'write' : 'read');
  const { commonDir } = workspace.repo;
  let resumed: Resumed[] = [];
  const finishEarlier = async (): Promise<void> => {
    resumed = await resume(commonDir);
    say(resumed.map(resumedText).join('\n'));
  };
  if (yes) await finishEarlier();

  const context = await sweepContext(workspace, { takes: landed ? 'landed' : 'stale', olderThan, rescue });
  const [{ decisions, unknownLanding }, [main]] = await Promise.all([
    planSweep(context, progress('Examining', context.all.length)),
    listWorktrees(workspace.repo),
  ]);
  const mainPath = main && !main.bare ? main.path : undefined;
  if (unknownLanding && decisions.length > 0) warn(`No branch counts as landed: ${unknownLanding}`);
  say(planText(decisions, mainPath));

  const doomed = decisions.filter(({ action }) => action === 'remove');
  const unfinished = yes ? 0 : listRescues(commonDir).filter(isUnfinished).length;
  if (unfinished > 0) say(`${counted(unfinished, 'sweep or restore', 'sweeps or restores')} to finish.`);
  const question = doomed.length > 0 ? `Remove ${amountText(doomed)}?` : 'Go ahead?';
  const applied = doomed.length + unfinished > 0 ? await consents(options, question) : yes === true;

  let results: Result[] = decisions;
  if (applied) {
    const writing = yes ? workspace : await workspaceHere('write');
    if (!yes) await finishEarlier();
    let done = 0;
    const report = (result: Result): void => say(`[${++done}/${doomed.length}] ${resultText(result)}`);
    const outcomes = await carryOut({ ...context, store: writing.store }, doomed, report);
    results = decisions.map((decision) => outcomes[doomed.indexOf(decision)] ?? decision);
    await settleSweep(writing, results);
    say(summaryText(results));
  }
  if (json) {
    printJson({
      applied,
      worktrees: [
        ...(mainPath ? [{ path: mainPath, action: 'keep', reason: MAIN_REASON }] : []),
        ...results.filter(({ worktree }) => worktree).map(resultJson),
      ],
      branches: results.filter(({ worktree }) => !worktree).map(branchJson),
      resumed: resumed.map(({ rescue, error }) => ({ path: rescue.root ?? null, rescue: rescue.name, error })),
    });
  }
  return results.some(({ failed }) => failed) || resumed.some(({ error }) => error) ? 1 : 0;
}
