import { basename } from 'node:path';
import type { Adapter } from '../lib/agents/adapter.ts';
import { ADAPTERS } from '../lib/agents/list.ts';
import { requireWorktree } from '../lib/config/workspace.ts';
import { reportText } from '../lib/debt/report-text.ts';
import { isVisible, type Repo, topOf } from '../lib/git/repo.ts';
import { messageOf } from '../lib/host/errors.ts';
import { exitLike, runInForeground } from '../lib/host/foreground.ts';
import { plain, quoted } from '../lib/host/text.ts';
import { prepareLaunch } from '../lib/install/launch.ts';
import { RUN_VARIABLE } from '../lib/session/find-session.ts';
import { beginRun, endRun, followChild, type RunOutcome } from '../lib/session/run.ts';
import { logError } from '../lib/store/error-log.ts';
import type { Marker, Session } from '../lib/store/schemas.ts';
import { finishEnd } from '../lib/sweep/finish-end.ts';
import { workspaceHere } from './here.ts';
import { warn } from './output.ts';

// What `run` and `resume` share: launch an agent as a governed session, and say how it ended.

export interface Launching {
  repo: Repo;
  /** Where to start it, if not where this command was run. */
  cwd?: string;
  file: string;
  args: string[];
}

/** Nothing for a declaration of finished work that holds, which is what the launcher of a run expects. */
function outcomeText({ failure, state, declaration }: Session): string | undefined {
  if (failure) return `error: ${failure.cause}`;
  if (!declaration) return undefined;
  const { automatic, reason, note } = declaration;
  if (automatic) return `${state === 'awaiting' ? 'done' : state}: ${reason ?? 'committed, with no declaration'}`;
  return state === 'asking' && note ? `asking: ${quoted(note, 300)}` : undefined;
}

function tellOutcome(run: Session, { report, session: last }: RunOutcome, adapter?: Adapter): void {
  // Other worktrees' debt was told at the start, or is that of other sessions.
  const isNew = ({ session: leaver, findings }: Marker): boolean =>
    (!leaver || leaver === last?.id) && findings.some(({ since }) => since >= run.started);
  const reader = process.stderr.isTTY && !run.inherited?.length ? 'person' : 'agent';
  warn(report ? reportText({ ...report, elsewhere: report.elsewhere.filter(isNew) }, 5, reader) : '');
  if (last?.id === run.id && adapter)
    warn(`git gate: none of ${adapter.title}'s hooks fired, so its stops were not gated. Run \`git gate doctor\`.`);
  const outcome = last && outcomeText(last);
  if (outcome) warn(`git gate: ${plain(last.branch ?? 'the session', 80)} is recorded as ${outcome}.`);
}

/** Returns the agent's exit code. */
export async function runGoverned({ repo, cwd, file, args }: Launching): Promise<number> {
  const adapter = ADAPTERS.find(({ commands }) => commands.includes(basename(file)));
  const workspace = await workspaceHere('write', repo);
  requireWorktree(workspace);
  const prepared = adapter && (await prepareLaunch(repo, adapter, args, cwd ?? '.'));
  for (const note of prepared?.notes ?? []) warn(`git gate: ${plain(note, 2000)}`);

  const launch = { file, args, cwd: cwd ?? process.cwd() };
  const { session, context, notice } = await beginRun(workspace, ADAPTERS, adapter?.name, launch);
  // A known agent's hooks tell it the rest.
  warn(adapter ? (notice ?? '') : context);
  const failed = (error: unknown): void => {
    logError(repo.commonDir, 'run', error);
    warn(`git gate: ${messageOf(error)}`);
  };
  const ending = await runInForeground(file, prepared?.args ?? args, {
    cwd,
    env: { ...process.env, [RUN_VARIABLE]: session.id },
    onSpawn: (pid) => followChild(workspace.store, session.id, pid).catch(failed),
  });
  if (ending.error) warn(`git gate: ${ending.error}`);

  try {
    // The agent may have removed its own worktree.
    const home = isVisible(repo) ? repo : topOf(repo.commonDir);
    const after = await workspaceHere('write', home);
    const { report, session: last } = await endRun(after, session.id, ending);
    tellOutcome(session, { report: report && (await finishEnd(after, report)), session: last }, adapter);
  } catch (error) {
    failed(error);
  }
  return exitLike(ending);
}
