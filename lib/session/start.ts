import { openWorkspace, readTeamDebt, type TeamDebt, type Workspace } from '../config/workspace.ts';
import { briefingFor } from '../debt/briefing.ts';
import {
  assignmentOf,
  canSkipChecks,
  episodesOf,
  type InheritedDebt,
  inheritedDebt,
  OTHERS_TOPIC,
  takenByOthers,
} from '../debt/inherited-debt.ts';
import { currentPresences, type Presence } from '../evidence/presence.ts';
import type { Repo } from '../git/repo.ts';
import { isReadOnly } from '../host/errors.ts';
import { removeFile } from '../host/files.ts';
import { trace } from '../host/trace.ts';
import { told } from '../store/cache.ts';
import { realDisk } from '../store/disk.ts';
import { pathOf } from '../store/layout.ts';
import { openStore } from '../store/open-store.ts';
import { readRecord, unshelve } from '../store/records.ts';
import type { Briefing, Session } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { apply } from './dispatch.ts';
import { handoffFor } from './handoff.ts';
import type { Source } from './hook.ts';
import { howToDeclare } from './messages.ts';
import { freshSession, type Opening, openSession } from './open.ts';
import { refreshDebt } from './refresh.ts';
import { hasHooks } from './request-line.ts';

export interface Started extends Briefing {
  session: Session;
  debt: InheritedDebt;
}

export interface BriefOptions {
  source?: Source;
  /** The agent may drop the reply, so the text is kept for its first prompt as well. */
  keep?: boolean;
  /** Somebody typed `git gate start`, and gets the whole text whoever has had it before. */
  asked?: boolean;
}

const NO_DEBT: InheritedDebt = { elsewhere: [], onBranch: [], others: [] };

const isGated = (session: Session): boolean => session.governed && hasHooks(session);

/** A governed session also hears how to declare, which is all that a clean start ever says. */
function addressedTo(session: Session, { context, notice }: Briefing, handoff = ''): Briefing {
  return {
    context: [context, handoff, isGated(session) && howToDeclare(session.id)].filter(Boolean).join('\n'),
    notice,
  };
}

const keptIf = (keep: boolean | undefined, briefing: Briefing): Briefing | undefined =>
  keep && briefing.context ? briefing : undefined;

/** Runs the checks if anything calls for it, and puts the debt to the session. Of two hooks that race, one speaks. */
export async function brief(
  workspace: Workspace,
  viewer: Session,
  { source, keep, asked }: BriefOptions,
  known?: { team: TeamDebt; green: boolean },
): Promise<Started> {
  const { store } = workspace;
  const [seen, team] = await Promise.all([currentPresences(store), known?.team ?? readTeamDebt(workspace)]);
  // Whatever its process shows, the session that asks is there.
  const presences = seen.map(
    (presence): Presence =>
      presence.session.id === viewer.id ? { ...presence, liveness: 'live', finished: false, present: true } : presence,
  );
  const green = known?.green ?? (await canSkipChecks(workspace, presences, team.acks));
  const report = green ? undefined : await refreshDebt(workspace, { viewer, presences });
  const handoff = await handoffFor(workspace, team, viewer.id);

  return transact(store, (transaction) => {
    const session = readRecord(store, 'session', viewer.id) ?? viewer;
    if (session.briefed && !asked) return { session, debt: NO_DEBT, context: '' };
    // A run tells the person at its terminal. What is said once, or to one session, is kept for its agent.
    const isRun = session.id === session.run;
    const all = inheritedDebt(workspace, team, report, takenByOthers(workspace, presences, session.id));
    const debt = { ...all, others: isRun ? [] : all.others, isResumed: !asked && all.here?.session === session.id };
    const findings = [debt.here ?? [], debt.elsewhere].flat().flatMap((marker) => marker.findings);
    const earlier = told(store, 'briefing');
    const wasTold = ({ stamp }: { stamp: string }): boolean => !asked && !isRun && earlier.has(stamp);
    const briefing = addressedTo(
      session,
      briefingFor(debt, { governed: isGated(session), wasTold, reminds: source !== 'clear' }),
      handoff,
    );

    const event = { pending: keptIf(keep, briefing), assigned: isRun ? [] : findings.flatMap(assignmentOf) };
    const { session: briefed } = apply(transaction, session.id, { kind: 'briefed', ...event });
    if (!isRun) told(store, OTHERS_TOPIC).tell(episodesOf(debt.others));
    const standing = [report?.here ?? [], report?.elsewhere ?? []].flat().flatMap((marker) => marker.findings);
    if (hasHooks(session))
      earlier.tell(
        findings.map(({ stamp }) => stamp),
        standing.map(({ stamp }) => stamp),
      );
    return { session: briefed, debt, ...briefing };
  });
}

/** Opens the session and briefs it. With nothing to check or tell, which is the usual case, that is one write. */
export async function begin(workspace: Workspace, opening: Opening, options: BriefOptions = {}): Promise<Started> {
  const { store } = workspace;
  const [presences, team] = await Promise.all([currentPresences(store), readTeamDebt(workspace)]);
  const [green, fresh] = await Promise.all([
    canSkipChecks(workspace, presences, team.acks),
    freshSession(workspace, presences, opening),
  ]);
  const { onBranch, others } = inheritedDebt(workspace, team);
  const isQuiet = green && onBranch.length + others.length === 0 && !(await handoffFor(workspace, team, opening.id));
  trace('start', green ? 'every marker is green and no session has gone, so no checks run' : 'the checks must run');

  const greeting = addressedTo(fresh, { context: '' });
  const spent = green ? presences.filter(({ finished }) => finished).map(({ session }) => session.id) : [];
  const answered = isQuiet ? { briefed: true, pending: keptIf(options.keep, greeting) } : {};
  const opened = await openSession(store, { ...fresh, ...answered }, opening.source, spent);
  const session = opened ?? readRecord(store, 'session', fresh.id) ?? fresh;
  if (opened && isQuiet) return { session, debt: NO_DEBT, ...greeting };
  return brief(workspace, session, { ...options, source: opening.source }, { team, green });
}

/** With a full or read-only disk the session goes unrecorded, but the debt is still told. */
export async function startUnrecorded(repo: Repo, id = ''): Promise<Briefing> {
  const workspace = await openWorkspace(await openStore(repo, 'read'), repo);
  const { store, worktree } = workspace;
  // The failure may have come after the session was saved, and it must not take its own worktree for one in use.
  const viewer = readRecord(store, 'session', id);
  const debt = inheritedDebt(workspace, await readTeamDebt(workspace), await refreshDebt(workspace, { viewer }));
  try {
    // What this session leaves must not pass for a person's, or hide under a green marker. Removing takes no space.
    for (const file of [pathOf(repo.commonDir, 'stamp', 'gate.init'), pathOf(repo.commonDir, 'ledgerState')])
      removeFile(file);
    // Only this marker knows the files that leftover processes wrote, which may be what has filled the disk.
    if (!readRecord(store, 'marker', worktree.id)?.written)
      unshelve({ ...store, disk: realDisk }, { kind: 'marker', id: worktree.id });
  } catch (error) {
    if (!isReadOnly(error)) throw error;
  }
  return briefingFor(
    { ...debt, others: [] },
    { governed: viewer?.governed ?? false, wasTold: () => false, reminds: true },
  );
}
