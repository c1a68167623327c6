import { appendFileSync } from 'node:fs';

// With GIT_GATE_DEBUG=1, each decision and each child process leaves a line.

export const isTracing = process.env.GIT_GATE_DEBUG === '1';

const STDERR = 2;
/** A file, or the lines that wait until it is known. */
let destination: string | number | string[] = STDERR;

/** A hook's stderr is read by its agent. Its lines are held back until it has found the repository and its log. */
export function traceTo(log?: string): void {
  const held = Array.isArray(destination) ? destination : [];
  destination = log ?? held;
  if (log && held.length > 0) emit(held.join(''));
}

function emit(text: string): void {
  try {
    if (Array.isArray(destination)) destination.push(text);
    else appendFileSync(destination, text);
  } catch {
    // Tracing must not change what happens.
  }
}

export function trace(topic: string, text: string): void {
  if (!isTracing) return;
  const line = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');
  emit(`git gate[${process.pid}] ${Math.round(process.uptime() * 1000)}ms ${topic}: ${line}\n`);
}
