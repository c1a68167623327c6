import { once } from '../host/async.ts';
import { asLines } from './history.ts';
import { gitBytes } from './run.ts';

/** `COMMIT PARENT`: the change from the second to the first. */
export type Step = string;

export interface Patch {
  /** The changed lines and those around them, without line numbers. Equal texts are the same patch. */
  text: string;
  /** How many of each line each file gains or loses, as `COUNT FILE LINE`, sorted. Lines nearby have no effect on it. */
  edits(): string[];
}

const DIFF = ['diff-tree', '--stdin', '--always', '-r', '--no-renames', '--ignore-submodules=none'];
const PATCH = ['-p', '--full-index', '--no-prefix', '--no-ext-diff', '--no-textconv'];

/** Each step's part of the output. Only the line that opens a part is a bare commit id. */
async function diffs<T>(
  commonDir: string,
  steps: Step[],
  flags: string[],
  parse: (part: string) => T,
): Promise<Map<Step, T>> {
  const output = await gitBytes({ commonDir }, [...DIFF, ...flags], { input: asLines(steps) });
  const parts = `\n${output.toString('latin1')}`.split(/\n[0-9a-f]{40,64}(?=\n)/);
  return new Map(steps.map((step, index) => [step, parse(parts[index + 1]?.replace(/\n$/, '') ?? '')]));
}

/** The paths that each step changes, as one string. */
export function footprints(commonDir: string, steps: Step[]): Promise<Map<Step, string>> {
  return diffs(commonDir, steps, ['--name-status'], (part) => part.replace(/^\w\t/gm, ''));
}

/** The ids of its blobs are all that a diff says of a binary file. */
const BLOBS_OF_BINARY = /^index (\w+)\.\.(\w+)/m;
/** What differs when the same change is made elsewhere: line numbers, and the blobs of a text file. */
const POSITIONS = /\n(?:@@ [^\n]*|index [^\n]*(?=\n--- ))/g;

function editsIn(diff: string): string[] {
  const counts = new Map<string, number>();
  for (const file of diff.split('\ndiff --git ').slice(1)) {
    const [header = '', ...hunks] = file.split(/\n@@ [^\n]*/);
    const name = header.slice(0, header.indexOf('\n'));
    const count = (line: string, by: number): void => {
      counts.set(`${name} ${line}`, (counts.get(`${name} ${line}`) ?? 0) + by);
    };
    for (const [, side, mode] of header.matchAll(/^(old|new|deleted) (?:file )?mode (\d+)$/gm))
      count(`mode ${mode}`, side === 'new' ? 1 : -1);
    const [, before, after] = (hunks.length === 0 && BLOBS_OF_BINARY.exec(header)) || [];
    if (before) count(`blob ${before}`, -1);
    if (after) count(`blob ${after}`, 1);
    for (const line of hunks.flatMap((hunk) => hunk.split('\n')))
      if (line[0] === '+' || line[0] === '-') count(`line ${line.slice(1)}`, line[0] === '+' ? 1 : -1);
  }
  return [...counts].flatMap(([line, by]) => (by ? `${by} ${line}` : [])).sort();
}

export function parsePatch(diff: string): Patch {
  return { text: diff.replace(POSITIONS, ''), edits: once(() => editsIn(diff)) };
}

export function patches(commonDir: string, steps: Step[]): Promise<Map<Step, Patch>> {
  return diffs(commonDir, steps, PATCH, parsePatch);
}

/** The edits of the patch that undoes these. */
export function undoing(edits: string[]): string[] {
  return edits.map((edit) => (edit.startsWith('-') ? edit.slice(1) : `-${edit}`)).sort();
}
