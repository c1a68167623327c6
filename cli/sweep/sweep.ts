import type { Workspace } from '../../lib/config/workspace.ts';
import { currentPresences } from '../../lib/evidence/presence.ts';
import { linkedWorktrees } from '../../lib/git/repo.ts';
import { listWorktrees } from '../../lib/git/worktrees.ts';
import { counted } from '../../lib/host/text.ts';
import { settleSweep } from '../../lib/sweep/after-sweep.ts';
import { carryOut, type Result, type Resumed, resume } from '../../lib/sweep/carry-out.ts';
import type { SweepContext } from '../../lib/sweep/decide.ts';
import { planSweep } from '../../lib/sweep/plan.ts';
import { isUnfinished, listRescues } from '../../lib/sweep/rescues.ts';
import { IDLE_AFTER } from '../../lib/worktrees/idle.ts';
import { workspaceHere } from '../command.ts';
import { print, printJson, warn } from '../output.ts';
import { MAIN_REASON, planText, resultJson, resultText, resumedText, summaryText } from '../render/sweep-text.ts';
import { type Consent, consents, progress } from './dialogue.ts';

export interface SweepOptions extends Consent {
  olderThan?: number;
  rescue?: boolean;
}

async function sweepContextOf({ store, repo, config, refs }: Workspace, options: SweepOptions): Promise<SweepContext> {
  const tuned = config.checks.find(({ name }) => name === 'worktrees')?.settings.maxAge;
  return {
    store,
    repo,
    config,
    refs,
    all: linkedWorktrees(repo.commonDir),
    presences: await currentPresences(store),
    olderThan: options.olderThan ?? tuned ?? IDLE_AFTER,
    rescue: options.rescue ?? false,
  };
}

export async function runSweep(options: SweepOptions): Promise<number> {
  const { yes, json } = options;
  const say = (text: string): void => print(json ? '' : text);
  const workspace = await workspaceHere(yes ? 'write' : 'read');
  const { commonDir } = workspace.repo;
  // A misspelt `maxAge` or `base` would have sweep act on a default that the user meant to change.
  if (workspace.config.problems.length > 0) throw new Error(workspace.config.problems.join('\n'));
  let resumed: Resumed[] = [];
  const finishEarlier = async (): Promise<void> => {
    resumed = await resume(commonDir);
    say(resumed.map(resumedText).join('\n'));
  };
  if (yes) await finishEarlier();

  const context = await sweepContextOf(workspace, options);
  const { decisions, unknownLanding } = await planSweep(context, progress('Examining', context.all.length));
  const [main] = await listWorktrees(workspace.repo);
  const mainPath = main && !main.bare ? main.path : undefined;
  if (unknownLanding && decisions.length > 0) warn(`No branch counts as landed: ${unknownLanding}`);
  say(planText(decisions, mainPath));

  const doomed = decisions.filter(({ action }) => action === 'remove');
  const unfinished = yes ? 0 : listRescues(commonDir).filter(isUnfinished).length;
  if (unfinished > 0) say(`${counted(unfinished, 'sweep or restore', 'sweeps or restores')} to finish.`);
  const question = doomed.length > 0 ? `Remove ${counted(doomed.length, 'worktree')}?` : 'Go ahead?';
  const applied = doomed.length + unfinished > 0 ? await consents(options, question) : yes === true;

  const results: Result[] = [...decisions];
  if (applied) {
    const writing = yes ? workspace : await workspaceHere('write');
    if (!yes) await finishEarlier();
    for (const [index, decision] of doomed.entries()) {
      const result = await carryOut({ ...context, store: writing.store }, decision);
      results[decisions.indexOf(decision)] = result;
      say(`[${index + 1}/${doomed.length}] ${resultText(result)}`);
    }
    await settleSweep(writing, results);
    say(summaryText(results));
  }
  if (json) {
    printJson({
      applied,
      worktrees: [
        ...(mainPath ? [{ path: mainPath, action: 'keep', reason: MAIN_REASON }] : []),
        ...results.map(resultJson),
      ],
      resumed: resumed.map(({ rescue, error }) => ({ path: rescue.root, rescue: rescue.name, error })),
    });
  }
  return results.some(({ failed }) => failed) || resumed.some(({ error }) => error) ? 1 : 0;
}
