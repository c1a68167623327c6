import { chmodSync, existsSync, mkdirSync, readlinkSync, renameSync, rmdirSync, statSync, symlinkSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import postCheckout from '../../../.githooks/post-checkout';
import prePush from '../../../.githooks/pre-push';
import type { Repo } from '../../git/repo.ts';
import { listNames, readText, removeFile, replaceFile, writeText } from '../../host/files.ts';
import type { Plan, Step } from '../plan.ts';
import { BEFORE, chainScript, chainState, GIT_HOOKS, type GitHook, isThere, SCRIPTS, slotFor } from './slots.ts';

const SOURCES: Record<GitHook, string> = { 'pre-push': prePush, 'post-checkout': postCheckout };

/** An empty file that records something `init` did, which `uninstall` could not otherwise tell from the user's doing. */
export function receipt({ commonDir }: Repo, name: string): string {
  return join(commonDir, SCRIPTS, name);
}

function writeScript(path: string, text: string): void {
  replaceFile(path, text);
  chmodSync(path, 0o755);
}

/** In the name of a hook that another tool overwrote, and that has not run since. */
const REPLACED = '.replaced-';

const isGitHook = (name: string): boolean => GIT_HOOKS.some((hook) => hook === name);

/** The files that a moved hook may look for beside itself, and that have no link there yet. */
function unlinkedNeighbours({ commonDir }: Repo): string[] {
  return listNames(join(commonDir, 'hooks')).filter(
    (name) => !isGitHook(name) && !name.endsWith('.sample') && !isThere(join(commonDir, BEFORE, name)),
  );
}

function moveAside(repo: Repo, hook: GitHook, path: string): void {
  const before = join(repo.commonDir, BEFORE);
  mkdirSync(before, { recursive: true });
  const kept = join(before, hook);
  // Something replaced the chain since the last `init`.
  if (isThere(kept) && readText(kept) !== readText(path)) renameSync(kept, `${kept}${REPLACED}${Date.now()}`);
  renameSync(path, kept);
  for (const name of unlinkedNeighbours(repo)) symlinkSync(join('..', 'hooks', name), join(before, name));
}

function chainStep(repo: Repo, hook: GitHook, path: string): Step[] {
  const state = chainState(path);
  const isCurrent = readText(path) === chainScript(hook) && (statSync(path).mode & 0o100) !== 0;
  if (state === 'edited' || isCurrent) return [];
  const occupied = isThere(path) && !state;
  const kept = relative(repo.root, join(repo.commonDir, BEFORE, hook));
  const apply = (): void => {
    if (!isThere(join(repo.commonDir, 'hooks'))) writeText(receipt(repo, 'made-hooks'), '');
    if (occupied) moveAside(repo, hook, path);
    writeScript(path, chainScript(hook));
  };
  const moved = occupied ? `, which first runs the present hook from ${kept}` : '';
  return [{ summary: `write ${relative(repo.root, path)}${moved}`, apply }];
}

function scriptSteps(repo: Repo, hook: GitHook): Step[] {
  const script = join(repo.commonDir, SCRIPTS, hook);
  const write = { summary: `write ${relative(repo.root, script)}`, apply: () => writeScript(script, SOURCES[hook]) };
  return readText(script) === SOURCES[hook] ? [] : [write];
}

/** Brings up to date the gate's own scripts, where `init` has installed them. It touches no hook of the user's. */
export function planScriptRenewal(repo: Repo): Step[] {
  if (!existsSync(join(repo.commonDir, SCRIPTS))) return [];
  return GIT_HOOKS.flatMap((hook) => {
    const chains = [hook, `${hook}.legacy`]
      .map((name) => join(repo.commonDir, 'hooks', name))
      .filter((path) => chainState(path) === 'ours');
    return [...scriptSteps(repo, hook), ...chains.flatMap((path) => chainStep(repo, hook, path))];
  });
}

export async function planGitHook(repo: Repo, hook: GitHook): Promise<Plan> {
  const steps = scriptSteps(repo, hook);
  const slot = await slotFor(repo, hook);
  if ('path' in slot) return { steps: [...steps, ...chainStep(repo, hook, slot.path)], todo: [] };
  return { steps, todo: slot.added ? [] : [slot.instruction] };
}

function removeIfEmpty(directory: string): void {
  if (existsSync(directory) && listNames(directory).length === 0) rmdirSync(directory);
}

function isNeighbourLink(path: string): boolean {
  try {
    return readlinkSync(path) === join('..', 'hooks', basename(path));
  } catch {
    return false;
  }
}

function planRestoring(repo: Repo, hook: GitHook, plan: Plan): void {
  const path = join(repo.commonDir, 'hooks', hook);
  const kept = join(repo.commonDir, BEFORE, hook);
  const shown = (file: string): string => relative(repo.root, file);
  // lefthook and pre-commit rename a hook that is in their way.
  const copies = [path, `${path}.old`, `${path}.legacy`];
  const ours = copies.filter((file) => chainState(file) === 'ours');
  const home = isThere(kept) ? (ours[0] ?? (isThere(path) ? undefined : path)) : undefined;
  if (home) plan.steps.push({ summary: `put back ${shown(home)}`, apply: () => renameSync(kept, home) });
  for (const file of ours.filter((file) => file !== home))
    plan.steps.push({ summary: `remove ${shown(file)}`, apply: () => removeFile(file) });
  if (chainState(path) === 'edited')
    plan.todo.push(`${shown(path)} was edited, so it stays. It no longer runs the gate.`);
  else if (isThere(kept) && !home)
    plan.todo.push(`${shown(path)} was replaced. Your earlier hook is in ${shown(kept)}.`);
}

export function planGitHookRemoval(repo: Repo): Plan {
  const plan: Plan = { steps: [], todo: [] };
  for (const hook of GIT_HOOKS) planRestoring(repo, hook, plan);
  const [scripts, before] = [join(repo.commonDir, SCRIPTS), join(repo.commonDir, BEFORE)];
  for (const name of listNames(before).filter((file) => file.includes(REPLACED)))
    plan.todo.push(`A hook that another tool overwrote is kept in ${relative(repo.root, join(before, name))}.`);
  if (!existsSync(scripts)) return plan;
  const apply = (): void => {
    const names = listNames(before);
    if (!names.some(isGitHook))
      for (const name of names) if (isNeighbourLink(join(before, name))) removeFile(join(before, name));
    removeIfEmpty(before);
    if (existsSync(receipt(repo, 'made-hooks'))) removeIfEmpty(join(repo.commonDir, 'hooks'));
    for (const name of listNames(scripts)) removeFile(join(scripts, name));
    rmdirSync(scripts);
  };
  plan.steps.push({ summary: `remove ${relative(repo.root, scripts)}`, apply });
  return plan;
}
