import { relative } from 'node:path';
import { readJson, replaceFile } from '../host/files.ts';
import { privateDir } from '../store/layout.ts';
import type { Original } from './agents/settings.ts';

export interface FileReceipt extends Original {
  /** How many directories were made for the file. */
  directories: number;
}

/** What this clone's `init` changed. It holds none of the user's settings, and `uninstall` manages without it. */
export interface Receipt {
  files: Record<string, FileReceipt>;
  /** The clone's own `gate.govern` before `--govern`, null if it had none. */
  govern?: string | null;
}

export const receiptPath = (commonDir: string): string => privateDir(commonDir, 'installed.json');

/** Relative, so that it survives a move of the clone. */
export const receiptKey = (commonDir: string, path: string): string => relative(commonDir, path);

export function readReceipt(commonDir: string): Receipt {
  return { files: {}, ...readJson<Receipt>(receiptPath(commonDir)) };
}

export function updateReceipt(commonDir: string, change: (receipt: Receipt) => void): void {
  const receipt = readReceipt(commonDir);
  change(receipt);
  replaceFile(receiptPath(commonDir), JSON.stringify(receipt));
}
