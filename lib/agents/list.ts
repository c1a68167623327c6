import type { Adapter } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';

export const ADAPTERS: Adapter[] = [claude, codex];

export function adapterNamed(name: string): Adapter {
  const adapter = ADAPTERS.find((candidate) => candidate.name === name.toLowerCase());
  if (!adapter)
    throw new Error(`unknown agent "${name}". The agents are ${ADAPTERS.map((known) => known.name).join(', ')}.`);
  return adapter;
}
