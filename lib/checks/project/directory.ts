import { promises } from 'node:fs';
import { join, resolve } from 'node:path';
import { isMissing } from '../../host/errors.ts';
import { counted } from '../../host/text.ts';
import { childOf, type RawPath, readable, statOf, under } from '../../host/tree.ts';
import { formatSize } from '../../host/units.ts';
import type { Check } from '../check.ts';
import { expandHome, isMachinePath } from './configured-path.ts';

/** Past the limit, counting goes on only this far, so that a small excess is exact and a huge one is quick. */
const EXACT_UP_TO = 5000;

interface Tally {
  files: number;
  bytes: number;
  unreadable: string[];
  stopped?: boolean;
}

async function tally(root: string, isOver: (tally: Tally) => boolean, deadline: number): Promise<Tally> {
  const total: Tally = { files: 0, bytes: 0, unreadable: [] };
  const pending: RawPath[] = [''];
  for (let directory = pending.pop(); directory !== undefined; directory = pending.pop()) {
    try {
      for await (const entry of await promises.opendir(under(root, directory), {
        bufferSize: 1024,
        encoding: 'latin1',
      })) {
        const path = childOf(directory, entry.name);
        if (entry.isDirectory()) pending.push(path);
        else {
          total.files++;
          total.bytes += statOf(root, path)?.size ?? 0;
        }
        if ((total.files >= EXACT_UP_TO && isOver(total)) || Date.now() > deadline) return { ...total, stopped: true };
      }
    } catch (error) {
      if (!isMissing(error)) total.unreadable.push(join(root, readable(directory)));
    }
  }
  return total;
}

export const directory: Check = {
  machineWide: (settings) => isMachinePath(settings.directory),
  async run({ repo }, { directory = '', maxSize, maxFiles = maxSize === undefined ? 0 : undefined, timeout }) {
    const root = resolve(repo.root, expandHome(directory));
    const isOver = ({ files, bytes }: Tally): boolean =>
      files > (maxFiles ?? Infinity) || bytes > (maxSize ?? Infinity);
    const total = await tally(root, isOver, Date.now() + timeout);
    const unreadable = total.unreadable.map((path) => `unreadable: ${path}`);
    if (!isOver(total)) {
      if (total.stopped) throw new Error(`counting ${root} timed out`);
      if (unreadable.length > 0) throw new Error(unreadable.slice(0, 3).join(', '));
      return {};
    }
    const limits = [
      ...(maxFiles === undefined ? [] : [counted(maxFiles, 'file')]),
      ...(maxSize === undefined ? [] : [formatSize(maxSize)]),
    ];
    return {
      finding: {
        count: total.files,
        limit: maxFiles,
        bytes: total.bytes,
        summary: `${total.stopped ? 'at least ' : ''}${counted(total.files, 'file')}, ${formatSize(total.bytes)} (limit ${limits.join(', ')})`,
        items: [root, ...unreadable],
        remedy: 'Remove the scratch files that nobody needs. If a running program uses them, ask the user first.',
      },
    };
  },
};
