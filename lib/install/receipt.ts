import { relative } from 'node:path';
import * as v from 'valibot';
import { readText, replaceFile } from '../host/files.ts';
import { parseChecked } from '../store/disk.ts';
import { pathOf } from '../store/layout.ts';

/** What a file held before the gate came, and how many `directories` were made for it. */
const FileReceipt = v.object({
  blanks: v.record(v.string(), v.string()),
  rules: v.array(v.string()),
  directories: v.number(),
});

/** What this clone's `init` changed. It holds none of the user's settings, and `uninstall` manages without it. */
const Receipt = v.object({
  files: v.record(v.string(), FileReceipt),
  /** The clone's own `gate.govern` before `--govern`, null if it had none. */
  govern: v.nullish(v.string()),
});

export type FileReceipt = v.InferOutput<typeof FileReceipt>;
export type Receipt = v.InferOutput<typeof Receipt>;

export const receiptPath = (commonDir: string): string => pathOf(commonDir, 'receipt');

/** Relative, so that it survives a move of the clone. */
export const receiptKey = (commonDir: string, path: string): string => relative(commonDir, path);

export function readReceipt(commonDir: string): Receipt {
  return parseChecked(Receipt, readText(receiptPath(commonDir))) ?? { files: {} };
}

export function updateReceipt(commonDir: string, change: (receipt: Receipt) => void): void {
  const receipt = readReceipt(commonDir);
  change(receipt);
  replaceFile(receiptPath(commonDir), JSON.stringify(receipt));
}
