import { renameSync, statSync } from 'node:fs';
import { messageOf } from '../host/errors.ts';
import { appendText, readText } from '../host/files.ts';
import { sourcePosition } from '../host/source-position.ts';
import { plain } from '../host/text.ts';
import { pathOf } from './layout.ts';

export interface LoggedError {
  at: number;
  where: string;
  message: string;
}

const MAX_LOG_BYTES = 64 * 1024;

/** Keeps a failure that the host must not see where `doctor` shows it. Never throws. */
export function logError(commonDir: string, where: string, error: unknown): void {
  const path = pathOf(commonDir, 'log', 'errors');
  try {
    const position = sourcePosition(error);
    const message = `${plain(messageOf(error), 500)}${position ? ` (${position})` : ''}`;
    appendText(path, `${new Date().toISOString()}\t${plain(where, 80)}\t${message}\n`);
    if (statSync(path).size > MAX_LOG_BYTES) renameSync(path, `${path}.old`);
  } catch {
    // A read-only or full disk leaves nowhere to say so.
  }
}

/** Oldest first. */
export function loggedErrors(commonDir: string): LoggedError[] {
  const path = pathOf(commonDir, 'log', 'errors');
  // The launcher keeps its last failure apart, so that a hook which fails on every tool call fills no disk.
  return [`${path}.old`, path, pathOf(commonDir, 'log', 'launcher')]
    .map((file) => readText(file) ?? '')
    .join('')
    .split('\n')
    .map((line) => line.split('\t'))
    .map(([at = '', where = '', message = '']) => ({ at: Date.parse(at), where, message }))
    .filter(({ at }) => !Number.isNaN(at))
    .sort((a, b) => a.at - b.at);
}
