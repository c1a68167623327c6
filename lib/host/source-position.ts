import type { SourceMapPayload, SourceMapping } from 'node:module';
import { dirname, join } from 'node:path';
import { readJson } from './files.ts';
import { cliPath } from './self.ts';

/** The chunk, line and column at the end of a line of a stack. */
const FRAME = /^ +at (?:.*? \(|async )?([\w-]+\.js):(\d+):(\d+)\)?$/gm;

/** The innermost place in the gate's own source that an error passed through, as `lib/x/y.ts:12`. */
export function sourcePosition(error: unknown): string | undefined {
  const { SourceMap } = process.getBuiltinModule('node:module');
  const stack = (error instanceof Error && error.stack) || '';
  for (const [, file, line, column] of stack.matchAll(FRAME)) {
    // The build leaves a map beside each chunk. Nothing else reads them.
    const map = readJson<SourceMapPayload>(join(dirname(cliPath()), `${file}.map`));
    const entry: Partial<SourceMapping> = map ? new SourceMap(map).findEntry(Number(line) - 1, Number(column) - 1) : {};
    const source = /^\.\.\/((lib|cli)\/.*)/.exec(entry.originalSource ?? '')?.[1];
    if (source) return `${source}:${(entry.originalLine ?? 0) + 1}`;
  }
  return undefined;
}
