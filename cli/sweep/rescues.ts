import { resolve } from 'node:path';
import { repoAt } from '../../lib/git/repo.ts';
import { counted } from '../../lib/host/text.ts';
import { formatAge } from '../../lib/host/units.ts';
import { bringRowsBack } from '../../lib/morning/put-away.ts';
import { purge } from '../../lib/sweep/carry-out.ts';
import { exclusively, filesOf, isUnfinished, listRescues, type Rescue } from '../../lib/sweep/rescues.ts';
import { findRescue, restoreRescue } from '../../lib/sweep/restore.ts';
import { currentRepo, workspaceHere } from '../here.ts';
import { print, printJson } from '../output.ts';
import { restoredText, shown, sum } from '../render/sweep-text.ts';
import { consents } from './dialogue.ts';
import type { SweepOptions } from './sweep.ts';

function listText(rescues: Rescue[]): string {
  const width = Math.max(...rescues.map(({ name }) => name.length));
  const rowOf = (rescue: Rescue): string => {
    const { name, root, head, at, bytes } = rescue;
    const size = isUnfinished(rescue) ? 'unfinished' : sum([bytes]);
    return shown(
      `${name.padEnd(width)}  ${root ?? 'branch'}  ${head.branch ?? head.commit?.slice(0, 12)}, put away ${formatAge(at)}, ${size}`,
    );
  };
  return rescues.map(rowOf).join('\n');
}

function rescueJson(commonDir: string, rescue: Rescue): object {
  const { name, root, head, at, bytes } = rescue;
  const files = filesOf(commonDir, rescue);
  return {
    name,
    path: root ?? null,
    branch: head.branch ?? null,
    head: head.commit ?? null,
    at,
    bytes,
    files,
    unfinished: isUnfinished(rescue),
  };
}

export function runList(json?: boolean): number {
  const { commonDir } = currentRepo();
  const rescues = listRescues(commonDir);
  if (json) printJson({ rescues: rescues.map((rescue) => rescueJson(commonDir, rescue)) });
  else print(listText(rescues) || 'There are no rescues.');
  return 0;
}

export async function runRestore(name: string, to?: string, json?: boolean): Promise<number> {
  const { commonDir } = currentRepo();
  const restored = await exclusively(commonDir, async () =>
    restoreRescue(commonDir, findRescue(commonDir, name), to && resolve(to)),
  );
  const { path = null, rescue, branch = null } = restored;
  await bringRowsBack(await workspaceHere('write', (path && repoAt(path)) || currentRepo()), rescue);
  if (json) printJson({ name: rescue.name, path, branch, head: rescue.head.commit ?? null });
  else print(restoredText(restored));
  return 0;
}

export async function runPurge(options: SweepOptions): Promise<number> {
  const { olderThan, json } = options;
  const { commonDir } = currentRepo();
  let rescues = listRescues(commonDir).filter(
    (rescue) => !isUnfinished(rescue) && (!olderThan || Date.now() - rescue.at >= olderThan),
  );
  const amount = (): string => `${counted(rescues.length, 'rescue')} (${sum(rescues.map(({ bytes }) => bytes))})`;
  if (!json)
    print(rescues.length > 0 ? `${listText(rescues)}\n${amount()} to delete for good.` : 'No rescues to delete.');
  const applied = rescues.length > 0 ? await consents(options, 'Delete?') : options.yes === true;
  if (applied) rescues = await purge(commonDir, rescues);
  if (json) printJson({ applied, worktrees: [], rescues: rescues.map((rescue) => rescueJson(commonDir, rescue)) });
  else if (applied && rescues.length > 0) print(`Deleted ${amount()}.`);
  return 0;
}
