import type { Adapter, Host } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { copilot } from './copilot.ts';
import { cursor } from './cursor.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { vscode } from './vscode.ts';

export const ADAPTERS: Adapter[] = [claude, codex, gemini, copilot, cursor, opencode];

/** Whatever may be behind a hook, in the order in which each is asked whether it is. */
export const HOSTS: Host[] = [vscode, ...ADAPTERS];

export function adapterNamed(name: string): Adapter {
  const adapter = ADAPTERS.find((candidate) => candidate.name === name.toLowerCase());
  if (!adapter)
    throw new Error(`unknown agent "${name}". The agents are ${ADAPTERS.map((known) => known.name).join(', ')}.`);
  return adapter;
}
