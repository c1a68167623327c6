import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { userConfig } from '../../git/config.ts';
import {
  addLedgerRefspec,
  addSetting,
  findRemote,
  isLedgerRefspec,
  lacksLedgerRefspec,
  ledgerRefspec,
  removeSetting,
} from '../../git/remote-config.ts';
import { isVisible, linkedWorktrees, type Repo, topOf } from '../../git/repo.ts';
import { git, resolveName } from '../../git/run.ts';
import { writeText } from '../../host/files.ts';
import { formatAge } from '../../host/units.ts';
import { fetchedLedgerRef } from '../../store/fetched-ledgers.ts';
import { lastFired } from '../../store/fired.ts';
import type { Diagnosis, Plan, Step } from '../plan.ts';
import { planGitHook, planGitHookRemoval, receipt } from './chain.ts';
import { isNotesGuard, planNotesGuards } from './notes-refspecs.ts';
import { GIT_HOOKS, type GitHook } from './slots.ts';

const CRUFT_PACKS = 'gc.cruftpacks';
const RUN_INIT = 'Run `git gate init`.';

/** Each write leaves the last snapshot unreachable. Before git 2.41, `gc` keeps those loose and then warns of them. */
async function cruftPackSteps(repo: Repo): Promise<Step[]> {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(await git(repo, ['version'])) ?? [];
  if (Number(major) > 2 || Number(minor) >= 41 || (await userConfig(repo, `^${CRUFT_PACKS}$`)).length > 0) return [];
  const apply = (): Promise<void> => {
    writeText(receipt(repo, CRUFT_PACKS), '');
    return addSetting(repo, 'gc.cruftPacks', 'true');
  };
  return [{ summary: 'set gc.cruftPacks, so that `git gc` packs replaced notes', apply }];
}

async function refspecSteps(repo: Repo, name: string): Promise<Step[]> {
  const remote = await findRemote(repo, name);
  if (!remote || !lacksLedgerRefspec(remote)) return [];
  return [{ summary: `add ${ledgerRefspec(name)} to remote.${name}.fetch`, apply: () => addLedgerRefspec(repo, name) }];
}

export async function planGitWiring(repo: Repo, remote: string): Promise<Plan> {
  const [hooks, ...settings] = await Promise.all([
    Promise.all(GIT_HOOKS.map((hook) => planGitHook(repo, hook))),
    refspecSteps(repo, remote),
    planNotesGuards(repo),
    cruftPackSteps(repo),
  ]);
  return {
    steps: [...hooks.flatMap(({ steps }) => steps), ...settings.flat()],
    todo: hooks.flatMap(({ todo }) => todo),
  };
}

export async function planGitUnwiring(repo: Repo): Promise<Plan> {
  const entries = await userConfig(repo, `^(remote\\..*\\.(fetch|push)|${CRUFT_PACKS})$`);
  const ours = entries.filter(
    ({ key, value = '', file }) =>
      file === join(repo.commonDir, 'config') &&
      (key === CRUFT_PACKS
        ? value === 'true' && existsSync(receipt(repo, CRUFT_PACKS))
        : isLedgerRefspec(value) || isNotesGuard(value)),
  );
  const settings = new Map(
    ours.map(({ key, value = '' }) => [
      key === CRUFT_PACKS ? 'unset gc.cruftPacks' : `remove ${value} from ${key}`,
      () => removeSetting(repo, key, value),
    ]),
  );
  const { steps, todo } = planGitHookRemoval(repo);
  return { steps: [...[...settings].map(([summary, apply]) => ({ summary, apply })), ...steps], todo };
}

async function diagnoseHook(repo: Repo, hook: GitHook): Promise<Diagnosis> {
  const subject = `git ${hook}`;
  const { steps, todo } = await planGitHook(repo, hook);
  const fired = lastFired(repo.commonDir, 'git').get(hook);
  const history = fired
    ? `last fired ${formatAge(fired)}`
    : `has not fired yet, and will at your own next ${hook === 'pre-push' ? 'push' : 'checkout'}`;
  if (steps.length > 0) return { subject, finding: 'not installed, or out of date', fix: RUN_INIT };
  if (todo.length > 0) return { subject, finding: `another tool owns this hook; ${history}`, fix: todo.join('\n') };
  return { subject, finding: `installed; ${history}` };
}

async function diagnoseSharing(repo: Repo, name: string): Promise<Diagnosis> {
  const subject = 'sharing';
  const remote = await findRemote(repo, name);
  if (!remote) return { subject, finding: `there is no remote ${name}, so the ledger stays in this clone` };
  if (lacksLedgerRefspec(remote)) return { subject, finding: `fetching ${name} leaves out its ledger`, fix: RUN_INIT };
  if (remote.fetch.length === 0)
    return { subject, finding: `${name} has no refspec, so only \`git gate sync\` brings its ledger` };
  if ((await planNotesGuards(repo)).length > 0)
    return { subject, finding: 'a refspec for all notes will make pulls or pushes fail on the ledger', fix: RUN_INIT };
  if (await resolveName(repo, fetchedLedgerRef(name)))
    return { subject, finding: `fetching ${name} brings its ledger` };
  return { subject, finding: `no ledger has been fetched from ${name}; \`git gate sync\` starts sharing` };
}

/** husky sets a relative `core.hooksPath` and has git ignore that directory, so a new worktree starts with no hooks. */
async function diagnoseHooksPath(repo: Repo): Promise<Diagnosis[]> {
  const path = (await userConfig(repo, '^core\\.hookspath$')).at(-1)?.value;
  if (!path || /^[/~%]/.test(path)) return [];
  const worktrees = [topOf(repo.commonDir), ...linkedWorktrees(repo.commonDir)].filter(isVisible);
  const lacking = worktrees.filter(({ root, gitDir }) => root !== gitDir && !existsSync(join(root, path)));
  const install = path.startsWith('.husky') ? 'npx husky' : undefined;
  const fix = install
    ? `Run \`${install}\` there. Add it to gate.setup, and each worktree that the gate makes gets the hooks.`
    : 'Install the hooks there. Do that in gate.setup, and each worktree that the gate makes gets them.';
  return lacking.map(({ root }) => ({
    subject: 'git hooks',
    finding: `none runs in ${root}, which lacks ${path}, so a push from there publishes nothing`,
    fix,
  }));
}

export async function diagnoseGitWiring(repo: Repo, remote: string): Promise<Diagnosis[]> {
  const hooks = GIT_HOOKS.map((hook) => diagnoseHook(repo, hook));
  return (await Promise.all([...hooks, diagnoseHooksPath(repo), diagnoseSharing(repo, remote)])).flat();
}
