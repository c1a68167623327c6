import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ADAPTERS } from '../../agents/list.ts';
import type { Clone } from '../clone.ts';
import { type Agent, loadAgent } from './hook-file.ts';

export function allAgents(): Promise<Agent[]> {
  return Promise.all(ADAPTERS.map(loadAgent));
}

export function isOnPath(command: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((directory) => existsSync(join(directory, command)));
}

/** Whether the agent is installed, has been run by this user, or has files in this worktree. */
export function isInUse({ root }: Clone, agent: Agent): boolean {
  return (
    agent.commands.some(isOnPath) ||
    existsSync(agent.home()) ||
    agent.signs.some((sign) => existsSync(join(root, sign)))
  );
}
