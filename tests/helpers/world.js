import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { AS_DARWIN, furnishMac, IS_REAL_MAC, ON_MAC } from '../mac/furnish.js';
import { isAlive, pidsIn, pidsWith } from './processes.js';
import { Repo } from './repo.js';

export { isAlive };

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(CHECKOUT, 'dist/git-gate');
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const MAX_BUFFER = 512 * 1024 * 1024;

/** The environment that moves the CLI's clock. File times stay where they are. */
export function later(shift) {
  return {
    NODE_OPTIONS: `--require ${JSON.stringify(join(CHECKOUT, 'tests/helpers/clock.cjs'))}`,
    GATE_TEST_CLOCK_SHIFT: String(shift),
  };
}

/** Adds to `env` that the CLI gets SIGKILL just before its Nth change to the disk or start of a process. */
export function dyingAt(step, env = {}) {
  const preload = `--require ${JSON.stringify(join(CHECKOUT, 'tests/helpers/die-at.cjs'))}`;
  return { ...env, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} ${preload}`, GATE_TEST_DIE_AT: String(step) };
}

/** Waits for something that happens in the background. The limit only keeps a failure from hanging. */
export async function eventually(condition, what = String(condition)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(20)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`never happened: ${what}`);
}

/** A throwaway directory with its own HOME and a bare environment. Everything that a test runs starts from one. */
export class World {
  constructor(base = tmpdir(), { mac = ON_MAC } = {}) {
    this.dir = realpathSync(mkdtempSync(join(base, 'git-gate-test-')));
    this.home = this.path('home');
    this.bin = this.path('bin');
    for (const directory of [this.home, this.bin]) mkdirSync(directory);
    symlinkSync(CLI, join(this.bin, 'git-gate'));
    if (mac) furnishMac(this.bin);
    this.isSimulated = mac && !IS_REAL_MAC;
    writeFileSync(
      join(this.home, '.gitconfig'),
      '[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n',
    );
    this.env = {
      HOME: this.home,
      PATH: [this.bin, dirname(process.execPath), process.env.PATH].join(':'),
      GIT_CONFIG_NOSYSTEM: '1',
      LANG: IS_REAL_MAC ? 'en_US.UTF-8' : 'C.UTF-8',
      GATE_TEST_WORLD: this.dir,
    };
  }

  path(...parts) {
    return join(this.dir, ...parts);
  }

  #options({ cwd = this.dir, env, ...rest }) {
    if (`${cwd}/`.startsWith(CHECKOUT)) throw new Error('tests never run in the checkout');
    const preload = this.isSimulated && { NODE_OPTIONS: `${AS_DARWIN} ${env?.NODE_OPTIONS ?? ''}` };
    return { cwd, env: { ...this.env, ...env, ...preload }, ...rest };
  }

  /** Runs a program to its end: `{ code, signal, stdout, stderr }`. */
  run(file, args, options = {}) {
    const result = spawnSync(
      file,
      args,
      this.#options({ encoding: 'utf8', maxBuffer: MAX_BUFFER, timeout: 300_000, ...options }),
    );
    if (result.error && result.error.code !== 'EPIPE') throw result.error;
    return { code: result.status, signal: result.signal, stdout: result.stdout, stderr: result.stderr };
  }

  /** Starts a program. Its `done` resolves to what `run` returns. */
  start(file, args, { input, ...options } = {}) {
    const child = spawn(file, args, this.#options(options));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name]?.setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin?.on('error', () => {}).end(input);
    child.output = output;
    child.done = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output })));
    return child;
  }

  /** Starts a shell command as an orphan in a session of its own, as `setsid CMD &` does, and returns its pid. */
  orphan(command, options) {
    const script = 'setsid sh -c "echo \\$\\$; exec >/dev/null 2>&1; exec $1" </dev/null &';
    const pid = Number(this.run('sh', ['-c', script, 'sh', command], options).stdout);
    this.orphanedAt = Date.now();
    return pid;
  }

  /** A repository with one commit, unless `commit` is false. `init` is extra arguments for `git init`. */
  repo(name = 'repo', { commit = true, init = [] } = {}) {
    mkdirSync(this.path(name), { recursive: true });
    const repo = new Repo(this, this.path(name));
    repo.git('init', '-q', ...init);
    if (commit) repo.commit({ 'README.md': 'hello\n' });
    return repo;
  }

  /** A bare repository that holds one commit on main. */
  remote(name = 'remote.git', init = []) {
    const seed = this.repo(`${name}.seed`, { init });
    seed.git('clone', '-q', '--bare', '.', this.path(name));
    return new Repo(this, this.path(name));
  }

  clone(source, name, ...flags) {
    new Repo(this, this.dir).git('clone', '-q', ...flags, source.dir ?? source, name);
    return new Repo(this, this.path(name));
  }

  /** The processes that this world started, directly or not, and that have `entry` in their environment. */
  pids(entry = `GATE_TEST_WORLD=${this.dir}`) {
    const own = `GATE_TEST_WORLD=${this.dir}`;
    return [...new Set([...pidsWith([own, entry]), ...(entry === own ? pidsIn(this.dir) : [])])];
  }

  /** On a busy machine an end hook hands over to a worker. */
  workersDone() {
    return eventually(() => this.pids('GIT_GATE_CHILD=1').length === 0);
  }

  async destroy() {
    // A process shows no environment while it is being replaced by its program.
    await sleep(Math.max(0, (this.orphanedAt ?? 0) + 100 - Date.now()));
    await eventually(() => {
      const pids = this.pids();
      for (const pid of pids) kill(pid);
      return pids.length === 0;
    });
    spawnSync('chmod', ['-R', 'u+rwX', this.dir]);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function kill(pid, signal = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export async function killed(pid) {
  kill(pid);
  await eventually(() => !isAlive(pid));
}

/** A test body that gets a fresh world, which is gone afterwards with all its processes. */
export function inWorld(body, base, options) {
  return async () => {
    const world = new World(base, options);
    try {
      await body(world);
    } finally {
      await world.destroy();
    }
  };
}

/** The same on a Mac, which is simulated where the tests run on Linux. */
export const onMac = (body) => inWorld(body, undefined, { mac: true });
