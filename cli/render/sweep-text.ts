import { counted, plain } from '../../lib/host/text.ts';
import { formatSize } from '../../lib/host/units.ts';
import type { Result, Resumed } from '../../lib/sweep/carry-out.ts';
import type { Decision } from '../../lib/sweep/decide.ts';
import type { Removal } from '../../lib/sweep/remove.ts';

export const MAIN_REASON = 'the main worktree';

export const shown = (text: string): string => plain(text, 2000);

export const sum = (sizes: (number | undefined)[]): string =>
  formatSize(sizes.reduce<number>((total, size) => total + (size ?? 0), 0));

function detailOf({ action, reason, space, head, deletesBranch }: Decision): string {
  if (!space) return reason;
  if (action === 'keep') return `${reason} (holds ${formatSize(space.freed + space.kept)})`;
  const branch = head.branch ? `; ${deletesBranch ? 'deletes' : 'keeps'} branch ${head.branch}` : '';
  return `${reason}; frees ${formatSize(space.freed)}, rescues ${formatSize(space.kept)}${branch}`;
}

/** What is to go comes last, next to the question. */
export function planText(decisions: Decision[], mainPath: string | undefined): string {
  const doomed = decisions.filter(({ action }) => action === 'remove');
  const rows = [
    ...(mainPath ? [['keep', mainPath, MAIN_REASON]] : []),
    ...[...decisions.filter(({ action }) => action === 'keep'), ...doomed].map((decision) => [
      decision.action,
      decision.worktree.root,
      detailOf(decision),
    ]),
  ];
  const width = Math.min(60, Math.max(...rows.map(([, path = '']) => path.length)));
  const [freed, kept] = [sum(doomed.map(({ space }) => space?.freed)), sum(doomed.map(({ space }) => space?.kept))];
  return [
    ...rows.map(
      ([action = '', path = '', detail = '']) => `${action.padEnd(6)}  ${shown(path).padEnd(width)}  ${shown(detail)}`,
    ),
    doomed.length > 0
      ? `${counted(doomed.length, 'worktree')} to remove: frees ${freed}, keeps ${kept} in rescues.`
      : 'Nothing to remove.',
  ].join('\n');
}

function removalNotes({ rescue, branchDeleted, leftAt }: Removal): string {
  return [
    `rescue ${rescue.name}`,
    ...(branchDeleted ? [`deleted branch ${rescue.head.branch}`] : []),
    ...(leftAt ? [`files that changed during the move are in ${leftAt}`] : []),
  ].join('; ');
}

export function resultText({ worktree, action, reason, removal }: Result): string {
  if (removal) return shown(`Removed ${worktree.root} (${removalNotes(removal)})`);
  return shown(`${action === 'keep' ? 'Kept ' : ''}${worktree.root}: ${reason}`);
}

export function resumedText({ rescue, removal, error }: Resumed): string {
  if (error) return shown(`Cannot finish with ${rescue.root}: ${error}`);
  if (removal) return shown(`Finished removing ${rescue.root} (${removalNotes(removal)})`);
  return shown(rescue.target ? `Finished restoring ${rescue.target}` : `Undid the start of a sweep of ${rescue.root}`);
}

export function summaryText(results: Result[]): string {
  const removed = results.filter(({ removal }) => removal);
  if (removed.length === 0) return '';
  const [freed, kept] = [
    sum(removed.map(({ space }) => space?.freed)),
    sum(removed.map(({ removal }) => removal?.rescue.bytes)),
  ];
  return `Freed ${freed} and kept ${kept}. \`git gate restore NAME\` brings a worktree back.`;
}

export function resultJson(result: Result): object {
  const { worktree, action, reason, head, landing, deletesBranch, space, removal, failed } = result;
  return {
    path: worktree.root,
    action,
    reason,
    branch: head.branch ?? null,
    head: head.commit ?? null,
    landed: landing !== undefined,
    deletesBranch: removal?.branchDeleted ?? (!failed && deletesBranch === true),
    bytes: space && space.freed + space.kept,
    ...(action === 'remove' && { freedBytes: space?.freed, keptBytes: removal?.rescue.bytes ?? space?.kept }),
    rescue: removal?.rescue.name,
    leftAt: removal?.leftAt,
    failed,
  };
}
