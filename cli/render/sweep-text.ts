import { counted, plain } from '../../lib/host/text.ts';
import { formatSize } from '../../lib/host/units.ts';
import type { Result, Resumed } from '../../lib/sweep/carry-out.ts';
import type { Decision } from '../../lib/sweep/decide.ts';
import type { Removal } from '../../lib/sweep/remove.ts';
import type { Restored } from '../../lib/sweep/restore.ts';

export const MAIN_REASON = 'the main worktree';

export const shown = (text: string): string => plain(text, 2000);

export const sum = (sizes: (number | undefined)[]): string =>
  formatSize(sizes.reduce<number>((total, size) => total + (size ?? 0), 0));

const nameOf = (root: string | undefined, { branch }: Decision['head']): string => root ?? `branch ${branch}`;

/** Such as `2 worktrees and 70 branches`. */
export function amountText(decisions: Decision[]): string {
  const worktrees = decisions.filter(({ worktree }) => worktree).length;
  const branches = decisions.length - worktrees;
  return [worktrees && counted(worktrees, 'worktree'), branches && counted(branches, 'branch', 'branches')]
    .filter(Boolean)
    .join(' and ');
}

function detailOf({ action, reason, space, head, deletesBranch, runsTeardown }: Decision): string {
  if (!space) return reason;
  if (action === 'keep') return `${reason} (holds ${formatSize(space.freed + space.kept)})`;
  const branch = head.branch ? `; ${deletesBranch ? 'deletes' : 'keeps'} branch ${head.branch}` : '';
  return `${reason}; frees ${formatSize(space.freed)}, rescues ${formatSize(space.kept)}${branch}${runsTeardown ? '; runs gate.teardown first' : ''}`;
}

/** What is to go comes last, next to the question. */
export function planText(decisions: Decision[], mainPath: string | undefined): string {
  const doomed = decisions.filter(({ action }) => action === 'remove');
  const rows = [
    ...(mainPath ? [['keep', mainPath, MAIN_REASON]] : []),
    ...[...decisions.filter(({ action }) => action === 'keep'), ...doomed].map((decision) => [
      decision.action,
      nameOf(decision.worktree?.root, decision.head),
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
      ? `${amountText(doomed)} to remove${doomed.some(({ space }) => space) ? `: frees ${freed}, keeps about ${kept} in rescues` : ''}.`
      : 'Nothing to remove.',
  ].join('\n');
}

function removalNotes({ rescue, branchDeleted, leftAt }: Removal): string {
  return [
    `rescue ${rescue.name}`,
    ...(branchDeleted && rescue.root ? [`deleted branch ${rescue.head.branch}`] : []),
    ...(leftAt ? [`files that changed during the move are in ${leftAt}`] : []),
  ].join('; ');
}

export function resultText({ worktree, head, action, reason, removal }: Result): string {
  const name = nameOf(worktree?.root, head);
  if (removal) return shown(`Removed ${name} (${removalNotes(removal)})`);
  return shown(`${action === 'keep' ? 'Kept ' : ''}${name}: ${reason}`);
}

export function resumedText({ rescue, removal, restored, error }: Resumed): string {
  const name = nameOf(rescue.root && (rescue.target ?? rescue.root), rescue.head);
  if (error) return shown(`Cannot finish with ${name}: ${error}`);
  if (removal) return shown(`Finished removing ${name} (${removalNotes(removal)})`);
  return shown(restored ? `Finished restoring ${name}` : `Undid the start of a sweep of ${name}`);
}

export function restoredText({ path, rescue, branch }: Restored): string {
  const { branch: old, commit } = rescue.head;
  if (rescue.root === undefined)
    return shown(`Restored branch ${old}${branch === old ? '' : ` as ${branch}, since its name is taken`}.`);
  return [
    rescue.withoutFiles
      ? `Restored git's record of ${path}${branch ? `, and branch ${branch}` : ''}. Its files were gone before the rescue was made.`
      : `Restored ${path}.`,
    ...(branch === old
      ? []
      : [`Branch ${old} has moved or is in use, so HEAD is detached at ${commit?.slice(0, 12)}.`]),
  ]
    .map(shown)
    .join('\n');
}

export function summaryText(results: Result[]): string {
  const removed = results.filter(({ removal }) => removal);
  if (removed.length === 0) return '';
  const [freed, kept] = [
    sum(removed.map(({ space }) => space?.freed)),
    sum(removed.map(({ removal }) => removal?.rescue.bytes)),
  ];
  return `Freed ${freed} and kept ${kept}. \`git gate restore NAME\` brings any of them back.`;
}

export function resultJson(result: Result): object {
  const { worktree, action, reason, head, landing, deletesBranch, space, removal, failed } = result;
  return {
    path: worktree?.root,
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

export function branchJson({ head, action, reason, removal, failed }: Result): object {
  return { branch: head.branch, head: head.commit, action, reason, rescue: removal?.rescue.name, failed };
}
