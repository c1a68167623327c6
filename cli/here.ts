import { openWorkspace, type Workspace } from '../lib/config/workspace.ts';
import { type Repo, requireRepo } from '../lib/git/repo.ts';
import { type Access, openStore } from '../lib/store/open-store.ts';

export function currentRepo(): Repo {
  return requireRepo(process.cwd());
}

export async function workspaceHere(access: Access, repo = currentRepo()): Promise<Workspace> {
  return openWorkspace(await openStore(repo, access), repo);
}
