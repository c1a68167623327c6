import * as v from 'valibot';
import { isApproved, verifyApproval } from '../config/trust.ts';
import type { VerifySetting } from '../config/verify-setting.ts';
import { isScaffolding } from '../evidence/whose-file.ts';
import type { Repo } from '../git/repo.ts';
import { childEnvironment, resolveName } from '../git/run.ts';
import { readStatus } from '../git/status.ts';
import { Excerpt } from '../host/excerpt.ts';
import { CHILD_VARIABLE } from '../host/exec.ts';
import { digest } from '../host/hash.ts';
import { runStreaming } from '../host/run-streaming.ts';
import { quoted } from '../host/text.ts';
import { formatDuration, MINUTE } from '../host/units.ts';
import { cache } from '../store/cache.ts';
import { pathOf } from '../store/layout.ts';
import type { Store } from '../store/records.ts';
import { Verification } from '../store/schemas.ts';
import { listedPaths } from './judge-declaration.ts';

// Runs `gate.verify` for a `merge`. Only the `declare` command does, so it has the agent's rights and no others.

const REMEMBERED = 50;
const LINES_AFTER_A_PASS = 5;

/** Results by tree and command, so that a reworded commit is not tested again. */
const Results = v.array(v.tuple([v.string(), Verification]));

export interface VerifyOrder {
  repo: Repo;
  commit: string;
  setting: VerifySetting;
}

export interface Viewer {
  show(line: string): void;
  /** A person at a terminal gets all of the output. A model gets its start and its end. */
  wantsAll: boolean;
}

async function changedPaths(repo: Repo): Promise<string[]> {
  return (await readStatus(repo)).changes.filter((change) => !isScaffolding(repo, change)).map(({ path }) => path);
}

async function run(
  { repo, commit, setting }: VerifyOrder,
  viewer: Viewer,
): Promise<Pick<Verification, 'output' | 'why'>> {
  const { command, timeout } = setting;
  viewer.show(`git gate: running gate.verify, ${quoted(command)}`);
  const excerpt = new Excerpt(viewer.show, viewer.wantsAll ? Infinity : undefined);
  // These processes are the session's own, and not the gate's.
  const env = { ...childEnvironment(), GIT_GATE: process.env.GIT_GATE, [CHILD_VARIABLE]: undefined };
  const code = await runStreaming(command, { cwd: repo.root, env, timeout, onOutput: (text) => excerpt.add(text) });
  const output = excerpt.finish(code === 0 ? LINES_AFTER_A_PASS : undefined);
  if (code === 'timed out') return { output, why: `timed out after ${formatDuration(timeout)}` };
  if (code !== 0) return { output, why: `failed with exit code ${code}` };
  const [head, changed] = await Promise.all([resolveName(repo, 'HEAD'), changedPaths(repo)]);
  if (head !== commit) return { output, why: 'proved nothing, because HEAD moved while it ran' };
  return {
    output,
    why: changed.length > 0 ? `proved nothing, because files changed while it ran: ${listedPaths(changed)}` : undefined,
  };
}

interface ResultsOfTree {
  key: string;
  read(): Verification | undefined;
  save(result: Verification): void;
}

async function resultsOf(store: Store, { repo, commit, setting }: VerifyOrder): Promise<ResultsOfTree> {
  const key = digest('sha256', `${await resolveName(repo, `${commit}^{tree}`)} ${setting.command}`).slice(0, 32);
  const file = cache(store, 'verifications', Results);
  return {
    key,
    read: (): Verification | undefined => new Map(file.read()).get(key),
    save: (result: Verification): void =>
      file.write([...(file.read() ?? []).filter(([other]) => other !== key).slice(1 - REMEMBERED), [key, result]]),
  };
}

/** Nothing is recorded until the command has finished, so one that is killed leaves no pass behind. */
export async function verify(store: Store, order: VerifyOrder, viewer: Viewer): Promise<Verification> {
  const { repo, commit, setting } = order;
  const askedAt = Date.now();
  const unrun = (why: string): Verification => ({
    commit,
    command: setting.command,
    at: askedAt,
    passed: false,
    output: '',
    why,
  });
  if (setting.committed && !isApproved(repo, verifyApproval(setting.command)))
    return unrun('was not run, because a person must first approve it with `git gate trust`');

  const results = await resultsOf(store, order);
  const once = async (): Promise<Verification> => {
    const known = results.read();
    // A failure counts only for those who waited for it. The next try may pass, with a dependency installed.
    if (known?.passed) viewer.show('git gate: gate.verify has passed on these same files before.');
    else if (known && known.at > askedAt) viewer.show(known.output.replace(/^/gm, '> '));
    if (known && (known.passed || known.at > askedAt)) return { ...known, commit };
    const others = await changedPaths(repo);
    if (others.length > 0)
      return unrun(`was not run, because it would test someone else's uncommitted files too: ${listedPaths(others)}`);
    const { output, why } = await run(order, viewer);
    const result = { ...unrun(''), at: Date.now(), passed: !why, output, why };
    results.save(result);
    return result;
  };
  // Two sessions with one tree run it once.
  return store.disk.lock(pathOf(store.commonDir, 'lock', `verify-${results.key}`), once, setting.timeout + MINUTE);
}

/** For a hook: takes over the result that `declare` got in a sandbox, if it is about this commit and this command. */
export async function adoptVerification(
  store: Store,
  order: VerifyOrder,
  sent: unknown,
): Promise<Verification | undefined> {
  if (!v.is(Verification, sent) || sent.commit !== order.commit || sent.command !== order.setting.command)
    return undefined;
  if (sent.passed) (await resultsOf(store, order)).save(sent);
  return sent;
}
