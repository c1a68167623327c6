import { readFileSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import * as v from 'valibot';
import type { Repo } from '../git/repo.ts';
import { childEnvironment } from '../git/run.ts';
import { type ExecResult, execTethered } from '../host/exec.ts';
import { isWithin, readText, replaceFile } from '../host/files.ts';
import { digest } from '../host/hash.ts';
import { parseChecked } from '../store/disk.ts';
import { pathOf } from '../store/layout.ts';
import { COMMAND_KEYS } from './keys.ts';
import type { Config } from './load-config.ts';

/** A command together with the repository's files that it names. Approval holds for exactly this. */
export interface Approval {
  command: string;
  files: string[];
  digest: string;
}

const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;

/** These run what a file in the repository says without naming it. */
const MANIFESTS: Record<string, string[]> = {
  npm: ['package.json', '.npmrc'],
  npx: ['package.json', '.npmrc'],
  pnpm: ['package.json', '.npmrc'],
  yarn: ['package.json', '.yarnrc.yml'],
  bun: ['package.json'],
  make: ['Makefile', 'makefile', 'GNUmakefile'],
  just: ['justfile', 'Justfile'],
};

const trustFile = (repo: Repo): string => pathOf(repo.commonDir, 'approvals');

const approvedDigests = (repo: Repo): string[] => parseChecked(v.array(v.string()), readText(trustFile(repo))) ?? [];

function kindOf(path: string): 'file' | 'directory' | undefined {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? 'directory' : stats.isFile() ? 'file' : undefined;
  } catch {
    return undefined;
  }
}

/** Errs on the side of too many: every word is tried as a path, from the top and from each directory named. */
async function namedFiles({ root }: Repo, command: string): Promise<string[]> {
  const { parse } = await import('shell-quote');
  const parsed = parse(command.replace(/\$\{/g, '$ {')).flatMap((word) => (typeof word === 'string' ? word : []));
  const pieces = [...parsed, ...command.split(/[\s"'`;|&()<>={}]+/)].filter(Boolean);
  // `$PWD/check.sh` and `$(git rev-parse --show-toplevel)/check.sh` name a file too.
  const words = [
    ...new Set(
      pieces.flatMap((word) => [
        word,
        word.replace(/^(\$\w+)?\//, ''),
        ...(Object.hasOwn(MANIFESTS, basename(word)) ? (MANIFESTS[basename(word)] ?? []) : []),
      ]),
    ),
  ];
  const inRepo = (path: string): boolean => isWithin(path, root);
  const bases = [
    root,
    ...words.map((word) => resolve(root, word)).filter((path) => inRepo(path) && kindOf(path) === 'directory'),
  ];
  const patterns = words.filter((word) => /[*?[]/.test(word) && !/^\/|\.\./.test(word));
  const globbed =
    patterns.length > 0 ? await (await import('tinyglobby')).glob(patterns, { cwd: root, absolute: true }) : [];
  // `node scripts/check` and `python -m tools.check` leave out the extension.
  const spellings = words.flatMap((word) => [
    word,
    `${word}.js`,
    `${word}/index.js`,
    `${word.replaceAll('.', '/')}.py`,
  ]);
  const paths = [...globbed, ...bases.flatMap((base) => spellings.map((word) => resolve(base, word)))];
  return [...new Set(paths)]
    .filter((path) => inRepo(path) && kindOf(path) === 'file')
    .map((path) => relative(root, path))
    .sort();
}

async function approvalFor(repo: Repo, command: string): Promise<Approval> {
  const files = await namedFiles(repo, command);
  const contents = files.map((file) => [file, digest('sha256', readFileSync(join(repo.root, file)))]);
  return { command, files, digest: digest('sha256', JSON.stringify([command, contents])) };
}

export function isApproved(repo: Repo, approval: Approval): boolean {
  return approvedDigests(repo).includes(approval.digest);
}

/** `gate.verify` is meant to run whatever the branch holds, so its text alone is approved. */
export const verifyApproval = (command: string): Approval => ({
  command,
  files: [],
  digest: digest('sha256', JSON.stringify(['verify', command])),
});

/** The commands in `.gitgate` that will not run as they stand, each with its name. `baseVerify` is from the base's. */
export async function pendingApprovals(
  repo: Repo,
  config: Config,
  baseVerify?: string,
): Promise<(Approval & { name: string })[]> {
  const commands = [
    ...config.checks.flatMap(({ name, settings }) =>
      settings.command && settings.committed ? [{ name, text: settings.command }] : [],
    ),
    ...COMMAND_KEYS.flatMap((name) => (config[name] && config.committed[name] ? [{ name, text: config[name] }] : [])),
  ];
  const approvals = await Promise.all(
    commands.map(async ({ name, text }) => ({ name, ...(await approvalFor(repo, text)) })),
  );
  const verifies = new Set(
    [config.committed.verify ? config.verify : undefined, baseVerify].flatMap((text) => text || []),
  );
  return [...approvals, ...[...verifies].map((text) => ({ name: 'verify', ...verifyApproval(text) }))].filter(
    (approval) => !isApproved(repo, approval),
  );
}

/** Whether this setting comes from `.gitgate` and will not run as it stands. */
export async function isPending(repo: Repo, config: Config, key: (typeof COMMAND_KEYS)[number]): Promise<boolean> {
  return (await pendingApprovals(repo, { ...config, checks: [] })).some(({ name }) => name === key);
}

export function approve(repo: Repo, approvals: Approval[]): void {
  const digests = [...approvedDigests(repo), ...approvals.map((approval) => approval.digest)];
  replaceFile(trustFile(repo), JSON.stringify([...new Set(digests)]));
}

export const UNTRUSTED_NOTICE = 'its command in .gitgate was not run: a person must approve it with `git gate trust`';

/** Runs a configured command at the top of the worktree, unless it comes from `.gitgate` and is not approved. */
export async function runConfigured(
  repo: Repo,
  command: string,
  committed: boolean,
  timeout: number,
): Promise<ExecResult | 'untrusted'> {
  if (committed && !isApproved(repo, await approvalFor(repo, command))) return 'untrusted';
  return execTethered('/bin/sh', ['-c', command], {
    cwd: repo.root,
    env: childEnvironment(),
    timeout,
    maxBytes: MAX_OUTPUT_BYTES,
  });
}
