import { lutimesSync, readdirSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as assert from 'uvu/assert';
import { DAY, eventually } from './world.js';

export function backdate(path, age) {
  const time = new Date(Date.now() - age);
  lutimesSync(path, time, time);
}

/** A linked worktree in which nothing has happened for `age`. */
function idleWorktree(repo, name, age) {
  const date = `${Math.floor((Date.now() - age) / 1000)} +0000`;
  const worktree = repo.with({ GIT_COMMITTER_DATE: date }).worktree(name);
  worktree.commit({ [`${name}.txt`]: name });
  for (const directory of [worktree.dir, repo.path('.git/worktrees', name)]) {
    for (const entry of ['.', ...readdirSync(directory, { recursive: true })]) backdate(join(directory, entry), age);
  }
  return worktree;
}

/** The incident that the gate was made for, with stand-ins. */
export async function buildIncident(world) {
  const repo = world.repo('studio');
  const recorder = `avfoundation-${basename(world.dir)}`;
  repo.commit({
    '.gitignore': '.locks/\n',
    '.gitgate': `[gate "audio"]
  process = ${recorder}
  max = 2
  incident = a loop leaked 326 recorders
[gate "capture"]
  directory = ${world.path('capture-live')}
  maxSize = 512m
  maxFiles = 20
[gate "job-locks"]
  lock = .locks/*.lock
`,
  });
  world.run('bash', ['-c', 'for _ in $(seq 326); do (exec -a "$NAME" sleep 3600) & done >/dev/null 2>&1'], {
    env: { NAME: recorder },
  });
  await eventually(
    () => world.run('ps', ['-A', '-ww', '-o', 'command=']).stdout.split(`${recorder} 3600`).length === 327,
  );
  repo.write(Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`../capture-live/chunk-${index}.wav`, ''])));
  truncateSync(world.path('capture-live/chunk-0.wav'), 600 * 2 ** 20);
  repo.write({ '.locks/render.lock': '', '.locks/fresh.lock': '', 'notes.txt': 'x', 'README.md': 'changed' });
  backdate(repo.path('.locks/render.lock'), 3 * DAY);
  idleWorktree(repo, 'forgotten', 6 * DAY);
  return repo;
}

export function assertIncidentReported(text) {
  assert.ok(Buffer.byteLength(text) < 2000, `${Buffer.byteLength(text)} bytes`);
  assert.match(text, /audio: 326 processes match .* \(limit 2\).*pid \d+/);
  assert.match(text, /capture: 25 files, 600 MB \(limit 20 files, 512 MB\).*capture-live/);
  assert.match(text, /job-locks: 1 lock older than 2d.*render\.lock/);
  assert.match(text, /2 uncommitted files.*README\.md.*notes\.txt/);
  assert.match(text, /1 worktree idle for over 5d.*forgotten/);
  assert.not.match(text, /fresh\.lock|pkill|killall|gate sweep|git stash|git push|reset --hard/);
}
