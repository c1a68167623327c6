import { realpathSync } from 'node:fs';
import { shellWord } from './text.ts';

/** The installed executable, behind any links. */
export function cliPath(): string {
  return realpathSync(process.argv[1] ?? '');
}

/** Runs the gate whatever PATH holds: Codex's login shell, for one, resets it. */
export function cliCommand(): string {
  return `${shellWord(process.execPath)} ${shellWord(cliPath())}`;
}

/** When this process started. What happened while Node was loading came after the event that it reports. */
export function processStart(): number {
  return Date.now() - process.uptime() * 1000;
}
