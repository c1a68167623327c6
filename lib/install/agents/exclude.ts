import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../../host/files.ts';
import { type Clone, shown } from '../clone.ts';
import type { Step } from '../plan.ts';
import { realPath, removeUserFile, writeUserFile } from '../user-file.ts';

// The block of info/exclude that keeps the gate's untracked hook files out of `git status`.

const [BEGIN, END] = ['# git gate: its hook files', '# git gate: end'];
/** It brings a first line break of its own, so the rest stays as it was. With none, the file was made for it. */
const BLOCK = /(?:\r?\n|^)# git gate: its hook files\r?\n((?:\/.*\r?\n)*)# git gate: end(?:\r?\n)?/;

export const patternFor = (name: string): string => `/${name.replace(/[\\*?[\s]/g, '\\$&')}`;

/** `change` gets the block's patterns and returns the new ones. */
export function planExclude(clone: Clone, change: (patterns: string[]) => string[]): Step[] {
  const path = join(clone.commonDir, 'info/exclude');
  // Latin-1 carries any bytes through unchanged.
  const before = ifPresent(() => readFileSync(path, 'latin1'));
  const match = BLOCK.exec(before ?? '');
  const ours = before === undefined || before.startsWith(BEGIN);
  const old = Buffer.from(match?.[1] ?? '', 'latin1')
    .toString()
    .split(/\r?\n/)
    .filter(Boolean);
  const patterns = [...new Set(change(old))];
  if (patterns.join() === old.join()) return [];

  const [head = '', , tail = ''] = before?.split(BLOCK) ?? [];
  const lines = patterns.length > 0 ? `${[BEGIN, ...patterns, END].join('\n')}\n` : '';
  // Without the block, a line that came after it must not join the one before.
  const needsBreak = lines ? !ours : tail !== '' && /[^\n]$/.test(head);
  const block = `${needsBreak ? '\n' : ''}${lines}`;
  const after = Buffer.concat([Buffer.from(head, 'latin1'), Buffer.from(block), Buffer.from(tail, 'latin1')]);
  const added = patterns.filter((pattern) => !old.includes(pattern));
  return [
    {
      summary:
        added.length > 0
          ? `list ${added.join(', ')} in ${shown(clone, path)}`
          : `take ${old.filter((pattern) => !patterns.includes(pattern)).join(', ')} out of ${shown(clone, path)}`,
      apply: () =>
        after.length > 0 || !ours ? writeUserFile(realPath(path), after) : removeUserFile(realPath(path), 1),
    },
  ];
}
