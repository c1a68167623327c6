import type { Repo } from '../git/repo.ts';
import type { Diagnosis, Plan } from './plan.ts';

export async function planGitWiring(_repo: Repo, _remote: string): Promise<Plan> {
  return { steps: [], todo: [] };
}

export async function planGitUnwiring(_repo: Repo): Promise<Plan> {
  return { steps: [], todo: [] };
}

export async function diagnoseGitWiring(_repo: Repo, _remote: string): Promise<Diagnosis[]> {
  return [];
}
