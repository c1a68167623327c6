import { existsSync, writeFileSync } from 'node:fs';
import { loadConfig } from '../config/load-config.ts';
import { isPending } from '../config/trust.ts';
import type { Workspace } from '../config/workspace.ts';
import { baseTips, findBase } from '../git/base.ts';
import { recordCut } from '../git/cut.ts';
import { remoteTip } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { childEnvironment, git, resolveName } from '../git/run.ts';
import { standing } from '../git/standing.ts';
import { addWorktree, findWorktree } from '../git/worktrees.ts';
import { removeFile } from '../host/files.ts';
import { execInherited } from '../host/foreground.ts';
import { counted, plain, quoted, shellWord } from '../host/text.ts';
import { pathOf } from '../store/layout.ts';
import type { Store } from '../store/records.ts';

// The worktree for `run --worktree NAME`: found or made, announced, and set up.

type Say = (line: string) => void;

async function commitNamed(repo: Repo, name: string): Promise<string> {
  const commit = name.startsWith('-') ? undefined : await resolveName(repo, `${name}^{commit}`);
  if (!commit) throw new Error(`--from ${quoted(name, 80)} names no commit.`);
  return commit;
}

/** Nothing if there is no base to compare with. */
async function placeOf(
  { repo, refs, config }: Workspace,
  commit: string,
): Promise<{ ahead: number; landed: boolean; isSpent: boolean; text: string } | undefined> {
  try {
    const base = findBase(refs, config);
    const { ahead, behind, landed } = await standing(repo, commit, baseTips(base));
    return {
      ahead,
      landed,
      isSpent: landed && behind > 0,
      text: `${counted(ahead, 'commit')} ahead of ${quoted(base.branch, 80)} and ${behind} behind`,
    };
  } catch {
    return undefined;
  }
}

/** Git refuses a second writer of its config, and runs are often started together. */
function inConfig(store: Store, write: () => Promise<unknown>): Promise<unknown> {
  return store.disk.lock(pathOf(store.commonDir, 'lock', 'config'), write);
}

async function cutBranch(workspace: Workspace, name: string, from: string | undefined, say: Say): Promise<Repo> {
  const { repo, refs, store } = workspace;
  const cut = from === undefined ? refs.head : await commitNamed(repo, from);
  const [worktree, place] = await Promise.all([
    addWorktree(repo, name, cut ?? 'HEAD'),
    cut ? placeOf(workspace, cut) : undefined,
  ]);
  if (!cut || !place?.ahead) return worktree;
  await inConfig(store, () => recordCut(repo, name, cut));
  const hint = from === undefined ? ' To cut it elsewhere, use --from.' : '';
  say(`${quoted(name, 80)} was cut from ${quoted(from ?? refs.branch ?? 'HEAD', 80)}, ${place.text}.${hint}`);
  return worktree;
}

/** As `git switch` does, it takes up the remote's branch of that name, unless that has landed. */
async function newBranch(workspace: Workspace, name: string, from: string | undefined, say: Say): Promise<Repo> {
  const { repo, refs, config, store } = workspace;
  const copy = from === undefined ? remoteTip(refs, config.remote, name) : undefined;
  const place = copy && (await placeOf(workspace, copy));
  if (!copy || !place || place.landed) return cutBranch(workspace, name, from, say);
  const upstream = `${config.remote}/${name}`;
  const worktree = await addWorktree(repo, name, copy);
  await inConfig(store, async () => {
    await git(repo, ['branch', '--quiet', `--set-upstream-to=refs/remotes/${upstream}`, name]);
    await recordCut(repo, name, copy);
  });
  say(`${quoted(name, 80)} goes on from ${quoted(upstream, 80)}, ${place.text}. To start afresh, use --from.`);
  return worktree;
}

/** `gate.setup` stays due until it has succeeded, so the next `run` there tries again. */
async function setUp(worktree: Repo, say: Say): Promise<void> {
  const due = pathOf(worktree.gitDir, 'setupDue');
  if (!existsSync(due)) return;
  const config = await loadConfig(worktree);
  const place = shellWord(plain(worktree.root, 1000));
  if (await isPending(worktree, config, 'setup'))
    return say(
      `gate.setup was not run, because it is not approved. A person can approve it with \`git -C ${place} gate trust\`.`,
    );
  if (config.setup) {
    say(`running gate.setup, ${quoted(config.setup)}`);
    const code = await execInherited(config.setup, { cwd: worktree.root, env: childEnvironment() });
    if (code !== 0)
      throw new Error(
        `gate.setup failed with exit code ${code}, so nothing was launched. The next run in ${place} tries it again.`,
      );
  }
  removeFile(due);
}

export async function worktreeForRun(
  workspace: Workspace,
  name: string,
  from: string | undefined,
  say: Say,
): Promise<Repo> {
  const { repo, refs } = workspace;
  const existing = await findWorktree(repo, name);
  const tip = refs.tips.get(`refs/heads/${name}`);
  const worktree = existing ?? (await (tip ? addWorktree(repo, name) : newBranch(workspace, name, from, say)));
  if (!existing) writeFileSync(pathOf(worktree.gitDir, 'setupDue'), '');
  const place = tip && (await placeOf(workspace, tip));
  if (place)
    say(
      `${quoted(name, 80)} exists already, ${place.text}.${place.isSpent ? ` To start from today's base, first run \`git gate drop ${shellWord(plain(name))}\`.` : ''}`,
    );
  if (from !== undefined && (existing || tip)) say('--from is only for a new branch, and was not used.');
  say(`working in ${plain(worktree.root, 1000)}`);
  await setUp(worktree, say);
  return worktree;
}
