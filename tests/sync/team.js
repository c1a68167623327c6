import { chmodSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { stateWordOf } from '../../lib/board/attention.ts';
import { startSession } from '../helpers/stand-in.js';

export const LEDGER = 'refs/notes/gate';

/** Runs `git gate …`, which must succeed, and returns what it printed. */
export function gateOk(repo, ...args) {
  const { code, stdout, stderr } = repo.gate(...args);
  assert.is(code, 0, stderr);
  return stdout;
}

export const init = (repo) => gateOk(repo, 'init', '--agent', 'claude');

/** A clone that has run `init`, with its own git name. */
export function member(world, source, name, ...flags) {
  const repo = world.clone(source, name, ...flags);
  repo.git('config', 'user.name', `User ${name}`);
  init(repo);
  return repo;
}

/** A remote that has a ledger, and the clone `a` that started it. */
export function sharing(world) {
  const remote = world.remote();
  const a = member(world, remote, 'a');
  gateOk(a, 'sync');
  return { remote, a };
}

/** A session that leaves so many untracked files. */
export function leaveDebt(repo, count = 1) {
  gateOk(repo, 'start');
  repo.write(Object.fromEntries(Array.from({ length: count }, (_, index) => [`scratch-${index}.txt`, 'x'])));
  gateOk(repo, 'end');
}

export function clearDebt(repo) {
  repo.git('clean', '-fq');
  gateOk(repo, 'end');
}

/** Runs git, which must succeed, and returns what the hooks said. */
export function said(repo, ...args) {
  const { code, stderr } = repo.run('git', [args[0], '-q', ...args.slice(1)]);
  assert.is(code, 0, stderr);
  return stderr;
}

/** A worker publishes once the push is over. */
export async function push(repo, ...args) {
  const text = said(repo, 'push', ...args);
  await repo.world.workersDone();
  return text;
}

/** A governed session that starts where the clone stands, and is in its turn after it has branched, committed and pushed. */
export async function work(repo, branch, prompt = 'Go on.') {
  repo.git('config', 'gate.govern', 'true');
  const session = startSession(repo);
  session.prompt(prompt);
  session.call(() => {
    repo.git('switch', '-qC', branch);
    repo.commit({ [`${branch}.txt`]: session.id });
    said(session.shell, 'push', '-u', 'origin', branch);
  });
  await repo.world.workersDone();
  return session;
}

/** Other clones' sessions that are somebody's business, and their debt, as in `['asking topic', 'debt topic']`. */
export function openRows({ sessions, markers }) {
  const open = sessions.filter(({ own, needsHuman, settled, ended }) => !own && (needsHuman || (!settled && !ended)));
  const debts = markers.filter(({ own, state }) => !own && state === 'debt');
  return [
    ...open.map((row) => `${stateWordOf(row)} ${row.branch ?? null}`),
    ...debts.map(({ branch }) => `debt ${branch}`),
  ].sort();
}

/** The same for a clone's board, after a `fetch` or a `sync` if one is named. */
export function openWork(repo, update) {
  if (update === 'fetch') repo.git('fetch', '-q');
  if (update === 'sync') gateOk(repo, 'sync');
  return openRows(repo.json('status'));
}

export const ledgerTip = (repo) => repo.git('for-each-ref', '--format=%(objectname)', LEDGER);

export const markersOf = (repo) => repo.notes().filter(({ kind }) => kind === 'marker');

/** The count of each finding on other clones' markers, as this clone's board has them. */
export function teamDebt(repo) {
  const owing = repo.json('status').markers.filter(({ own, state }) => !own && state === 'debt');
  return owing.flatMap(({ findings }) => findings.map(({ count }) => count)).sort();
}

/** Every object, reachable or not. */
export const allObjects = (repo) => repo.run('git', ['cat-file', '--batch-all-objects', '--batch']).stdout;

export function script(repo, name, body, interpreter = '/bin/sh') {
  repo.write({ [name]: `#!${interpreter}\n${body}\n` });
  chmodSync(repo.path(name), 0o755);
  return repo.path(name);
}
