import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { awaitingApproval } from '../../config/awaiting-approval.ts';
import { type Config, loadConfig } from '../../config/load-config.ts';
import { CONFIG_FILE } from '../../config/read-settings.ts';
import { isWritable } from '../../git/access.ts';
import { findBase } from '../../git/base.ts';
import { brokenLinks } from '../../git/broken-links.ts';
import { readRefs } from '../../git/refs.ts';
import { linkedWorktrees, type Repo } from '../../git/repo.ts';
import { messageOf } from '../../host/errors.ts';
import { exec } from '../../host/exec.ts';
import { ifPresent, readText } from '../../host/files.ts';
import { isShared } from '../../host/permissions.ts';
import { counted, shellWord } from '../../host/text.ts';
import { DAY, formatAge } from '../../host/units.ts';
import { notSharedText, RULES_HINT } from '../../sharing/not-shared.ts';
import { realDisk } from '../../store/disk.ts';
import { loggedErrors } from '../../store/error-log.ts';
import { privateDir } from '../../store/layout.ts';
import type { Agent } from '../agents/hook-file.ts';
import { allAgents, isInUse, isOnPath } from '../agents/in-use.ts';
import { type Clone, cloneOf, shown } from '../clone.ts';
import { diagnoseGitWiring } from '../git-hooks/wiring.ts';
import { launcherPath, launcherScript } from '../launcher.ts';
import type { Diagnosis } from '../plan.ts';
import { type AgentHealth, diagnoseAgent, setUpCommand } from './diagnose-agent.ts';

export interface Health {
  ok: boolean;
  agents: Omit<AgentHealth, 'diagnoses'>[];
  diagnoses: Diagnosis[];
}

const INIT = 'Run `git gate init`.';
const SHOWN_ERRORS = 5;

async function launcherHealth(clone: Clone): Promise<Omit<Diagnosis, 'subject'>> {
  const path = launcherPath(clone.commonDir);
  const name = shown(clone, path);
  const file = ifPresent(() => statSync(path));
  if (!file) return { finding: `${name} is missing, so this clone is not set up`, fix: INIT };
  if (file.uid !== process.getuid?.()) {
    const finding = `${name} belongs to another user, so your agents' hooks use the git-gate on their PATH`;
    return isOnPath('git-gate') ? { finding } : { finding: `${finding}, and there is none`, fix: INIT };
  }
  // An agent that is started from a desktop has little on its PATH.
  const { stdout } = await exec('/bin/sh', [path, '--', '--version'], { env: { PATH: '/usr/bin:/bin' } });
  const version = /^\d+\.\d+\S*/.exec(stdout.toString())?.[0];
  if (!version) return { finding: `${name} cannot start the Node or the git-gate that it names`, fix: INIT };
  const other =
    readText(path) === launcherScript(clone.commonDir)
      ? ''
      : ', not as this command would. `git gate init` rewrites it';
  return { finding: `${name} starts git-gate ${version}${other}` };
}

function unwritable({ commonDir }: Clone): Omit<Diagnosis, 'subject'> {
  const records = privateDir(commonDir);
  const owner = ifPresent(() => statSync(records));
  if (owner && isShared(statSync(commonDir)) && !isShared(owner)) {
    return {
      finding: `this clone is shared, but only user ${owner.uid} can write to ${records}, so your sessions are not recorded`,
      fix: `Ask that user to run \`chmod -R g+rwX ${shellWord(records)}\`.`,
    };
  }
  return {
    finding: `${commonDir} is read-only, so nothing can be recorded`,
    fix: "Make it writable. Inside an agent's sandbox this is expected: run doctor outside it.",
  };
}

function surroundings(clone: Clone): Diagnosis[] {
  const subject = 'environment';
  return [
    process.env.GIT_GATE === '0' && { subject, finding: 'GIT_GATE=0 turns all hooks off', fix: 'Unset GIT_GATE.' },
    !isWritable(clone.commonDir) && { subject, ...unwritable(clone) },
  ].filter((diagnosis) => diagnosis !== false);
}

async function baseProblems(repo: Repo, { remote, base }: Config): Promise<string[]> {
  try {
    if (base) findBase(await readRefs(repo), { remote, base });
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
}

async function configHealth(repo: Repo, config: Config): Promise<Diagnosis[]> {
  const { problems, ignored, checks, govern } = config;
  const subject = 'config';
  const gated = govern ? 'every session is governed' : 'only sessions under `git gate run` are governed';
  return [
    { subject, finding: `${counted(checks.length, 'check')}; ${gated}` },
    ...(await awaitingApproval(repo, config)).map(({ name }) => ({
      subject,
      finding: `the command of ${name} in .gitgate is not approved, so it does not run: see \`git gate trust\``,
    })),
    ...(await baseProblems(repo, config)).map((finding) => ({
      subject,
      finding,
      fix: 'Correct it, or fetch that branch.',
    })),
    ...problems.map((finding) => ({ subject, finding, fix: 'Correct that setting.' })),
    ...[...new Set(ignored)].map((key) => ({
      subject,
      finding: `${key} in .gitgate is ignored`,
      fix: `Run \`git config --file ${shellWord(join(repo.root, CONFIG_FILE))} --unset-all ${key}\`. It can be set only in your own git config.`,
    })),
  ];
}

function failedPublish({ commonDir }: Clone, config: Config): Diagnosis[] {
  const finding = notSharedText({ commonDir, disk: realDisk }, config);
  return finding ? [{ subject: 'sharing', finding, fix: `Check your access to the remote. ${RULES_HINT}` }] : [];
}

/** The last week's, each once. Only those of the last day count as problems. */
function swallowedErrors({ commonDir }: Clone): Diagnosis[] {
  const subject = 'errors';
  const recent = loggedErrors(commonDir).filter(({ at }) => Date.now() - at < 7 * DAY);
  const latest = new Map(recent.map(({ at, where, message }) => [`${where}: ${message}`, at]));
  if (latest.size === 0) return [{ subject, finding: 'none swallowed in the last week' }];
  const fix = `Mend the cause if it lasts, then run \`rm ${shellWord(privateDir(commonDir))}/*.log*\` to clear the log.`;
  return [...latest]
    .sort(([, a], [, b]) => b - a)
    .slice(0, SHOWN_ERRORS)
    .map(([text, at]) => ({ subject, finding: `${formatAge(at)}, ${text}`, ...(Date.now() - at < DAY && { fix }) }));
}

async function noAgent(clone: Clone, all: Agent[]): Promise<Diagnosis> {
  const found = all.filter((agent) => isInUse(clone, agent));
  const commands = await Promise.all(
    (found.length > 0 ? found : all.slice(0, 1)).map((agent) => setUpCommand(clone, agent)),
  );
  const others =
    found.length > 0
      ? ''
      : `, or name another: ${all
          .map(({ name }) => name)
          .slice(1)
          .join(', ')}`;
  return { subject: 'agents', finding: 'none is set up', fix: `Run ${commands.join(' and ')}${others}.` };
}

export async function diagnose(repo: Repo, cwd: string): Promise<Health> {
  const [clone, config, all] = await Promise.all([cloneOf(repo), loadConfig(repo), allAgents()]);
  // Before the launcher is tried, since it logs its own failure.
  const errors = swallowedErrors(clone);
  const failed = (subject: string) => (error: unknown) => [
    { subject, finding: `could not be examined: ${messageOf(error)}`, fix: 'Mend that, then run doctor again.' },
  ];
  const [agents, launcher, gitWiring] = await Promise.all([
    Promise.all(all.map((agent) => diagnoseAgent(clone, agent, realpathSync(cwd)))),
    launcherHealth(clone).then((line) => [{ subject: 'launcher', ...line }], failed('launcher')),
    diagnoseGitWiring(repo, config.remote).catch(failed('git')),
  ]);
  const diagnoses: Diagnosis[] = [
    ...surroundings(clone),
    ...launcher,
    ...(agents.some(({ configured }) => configured) ? [] : [await noAgent(clone, all)]),
    ...agents.flatMap((agent) => agent.diagnoses),
    ...gitWiring,
    ...brokenLinks(
      linkedWorktrees(repo.commonDir).map(({ root }) => root),
      await readRefs(repo),
      config.remote,
    ).map((link) => ({ subject: 'git', ...link })),
    ...failedPublish(clone, config),
    ...(await configHealth(repo, config)),
    ...errors,
  ];
  return {
    ok: diagnoses.every(({ fix }) => !fix),
    agents: agents.map(({ agent, configured, lastFired }) => ({ agent, configured, lastFired })),
    diagnoses,
  };
}
