import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import { Repo } from '../helpers/repo.js';
import { CHECKOUT } from '../helpers/world.js';

/** Only root can act as other users. */
export const testAsRoot = process.platform === 'linux' && process.getuid() === 0 ? test : test.skip;

export const [OWNER, COLLEAGUE, TEAM] = [61001, 61002, 61000];

/** Lets any user into the world, with copies of Node and the gate, since root's own may lie in a closed directory. */
export function openToAll(world) {
  cpSync(join(CHECKOUT, 'dist'), world.path('dist'), { recursive: true });
  rmSync(world.path('bin/git-gate'));
  symlinkSync(world.path('dist/git-gate'), world.path('bin/git-gate'));
  world.run('sh', ['-c', 'ln "$0" bin/node || cp "$0" bin/node', process.execPath]);
  world.env.PATH = world.env.PATH.replace(`:${dirname(process.execPath)}`, '');
  world.run('chmod', ['a+rx', world.dir, world.home, world.bin]);
}

/** A repository in which everything runs as one throwaway user, whose own group is not the team's. */
export class RepoAs extends Repo {
  constructor(uid, { world, dir, env }) {
    super(world, dir, env);
    this.uid = uid;
  }

  with(env) {
    return new RepoAs(this.uid, super.with(env));
  }

  run(file, args, options) {
    const program = file.endsWith('/git-gate') ? 'git-gate' : file;
    const identity = [`--reuid=${this.uid}`, `--regid=${this.uid}`, `--groups=${TEAM}`];
    return super.run('setpriv', [...identity, 'sh', '-c', 'umask 022; exec "$@"', 'sh', program, ...args], options);
  }
}

/** Runs the gate so that file modes bind it, even for root. */
export function withoutPrivilege(repo, ...args) {
  const drop = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  return repo.run('env', [...drop, 'git', 'gate', ...args]);
}
