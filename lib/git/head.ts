import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../host/files.ts';
import { type Refs, readRefs } from './refs.ts';
import type { Repo } from './repo.ts';

/** Where another worktree of the clone stands, given the clone's refs. It costs a process only with reftable. */
export async function headOf(repo: Repo, { tips }: Refs): Promise<Pick<Refs, 'branch' | 'head'>> {
  const text = existsSync(join(repo.commonDir, 'reftable')) ? '' : (readText(join(repo.gitDir, 'HEAD')) ?? '');
  const [, branch, detached] = /^(?:ref: refs\/heads\/(.+)|([0-9a-f]+))\n?$/.exec(text) ?? [];
  if (detached) return { branch: undefined, head: detached };
  const tip = branch && tips.get(`refs/heads/${branch}`);
  if (tip) return { branch, head: tip };
  const refs = await readRefs(repo);
  return { branch: refs.branch, head: refs.head };
}
