import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A worktree or a bare repository in a test's world. */
export class Repo {
  constructor(world, dir, env = {}) {
    Object.assign(this, { world, dir, env });
  }

  /** The same repository, with more environment for everything run in it. */
  with(env) {
    return new Repo(this.world, this.dir, { ...this.env, ...env });
  }

  path(...parts) {
    return join(this.dir, ...parts);
  }

  run(file, args, options = {}) {
    return this.world.run(file, args, { cwd: this.dir, ...options, env: { ...this.env, ...options.env } });
  }

  start(file, args, options = {}) {
    return this.world.start(file, args, { cwd: this.dir, ...options, env: { ...this.env, ...options.env } });
  }

  /** Trimmed standard output. Throws if git fails. */
  git(...args) {
    const { code, stdout, stderr } = this.run('git', args);
    if (code !== 0) throw new Error(`git ${args.join(' ')} exited with ${code}: ${stderr}`);
    return stdout.trim();
  }

  /** `git gate …`, as a user types it: `{ code, stdout, stderr }`. */
  gate(...args) {
    return this.run('git', ['gate', ...args]);
  }

  json(...args) {
    const { stdout, stderr } = this.gate(...args, '--json');
    if (!stdout) throw new Error(`git gate ${args.join(' ')} printed no JSON: ${stderr}`);
    return JSON.parse(stdout);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  /** Writes and commits the files, and returns the commit's id. */
  commit(files, message = `Change ${Object.keys(files).join(', ')}`) {
    this.write(files);
    this.git('add', '--', ...Object.keys(files));
    this.git('commit', '-q', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** A linked worktree beside the others, on a new branch of that name unless flags say otherwise. */
  worktree(name, ...flags) {
    this.git('worktree', 'add', '-q', ...(flags.length > 0 ? flags : ['-b', name]), this.world.path(name));
    return new Repo(this.world, this.world.path(name), this.env);
  }

  /** What `git gate check` finds here, as counts by check, with `unknown` for one that could not tell. */
  findings() {
    return Object.fromEntries(
      this.json('check').findings.map(({ check, count, unknown }) => [check, unknown ? 'unknown' : count]),
    );
  }

  /** This worktree's marker on the board. */
  marker() {
    return this.json('status').markers.find(({ here }) => here);
  }

  session(id) {
    return this.json('status').sessions.find((session) => session.id === id);
  }

  /** The ledger's records, read with stock git. */
  notes(ref = 'refs/notes/gate') {
    const blobs = this.git('ls-tree', '-r', '--object-only', ref);
    const { stdout } = this.run('git', ['cat-file', '--batch='], { input: `${blobs}\n` });
    return stdout
      .split('\n')
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  }

  /** The failures that hooks swallowed. */
  errors() {
    return this.run('sh', ['-c', 'cat "$(git rev-parse --git-common-dir)"/gate/*.log']).stdout;
  }
}
