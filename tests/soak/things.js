import { rmSync, writeFileSync } from 'node:fs';
import { written } from '../helpers/leaks.js';
import { isAlive, killed } from '../helpers/world.js';

// What a session or a person can leave, with the check that should report it.

export const DISK_LIMIT = '32m';
const OVER_THE_LIMIT = '33m';

/** An agent that starts one process with no environment when it is told to, so that only its mark is inherited. */
export function agentProcess({ world }, id) {
  const orders = world.path(`${id}.orders`);
  world.run('mkfifo', [orders]);
  const bare = `env -i GATE_TEST_WORLD=${world.dir} sleep 3600 & echo $! >${orders}.pid`;
  writeFileSync(`${orders}.sh`, `read -r _ <${orders}\n${bare}\nexec sleep 3600`);
  return world.orphan(`sh ${orders}.sh`);
}

const leaked = (pid) => ({ pid, name: String(pid), isRunning: () => isAlive(pid), remove: () => killed(pid) });

export const KINDS = {
  stash: {
    check: 'stashes',
    make({ name, session: { repo } }) {
      repo.write({ [name]: name });
      repo.git('stash', 'push', '-q', '-u', '-m', name, '--', name);
      const index = () =>
        repo
          .git('stash', 'list')
          .split('\n')
          .findIndex((line) => line.endsWith(` ${name}`));
      return { remove: () => repo.git('stash', 'drop', '-q', `stash@{${index()}}`) };
    },
  },
  branch: {
    check: 'branches',
    make({ name, session: { repo } }) {
      repo.git('switch', '-q', '-c', name);
      repo.commit({ [name]: name });
      repo.git('switch', '-q', '-');
      return { remove: () => repo.git('branch', '-q', '-D', name) };
    },
  },
  file: {
    check: 'uncommitted',
    make({ name, session: { repo } }) {
      repo.write({ [name]: 'x' });
      return { remove: () => rmSync(repo.path(name)) };
    },
  },
  'temp file': {
    check: 'disk',
    make({ name, lane: { world, tmp } }) {
      const { code, stderr } = world.run('fallocate', ['-l', OVER_THE_LIMIT, `${tmp}/${name}`]);
      if (code !== 0) throw new Error(stderr);
      return { remove: () => rmSync(`${tmp}/${name}`) };
    },
  },
  container: {
    check: 'containers',
    make({ name, session: { repo }, lane: { engine } }) {
      engine.run(name, { compose: repo.dir });
      return { isRunning: () => engine.running().includes(name), remove: () => engine.remove(name) };
    },
  },
  process: { check: 'processes', make: ({ session }) => leaked(session.leak()) },
  'process with no environment': {
    check: 'processes',
    async make({ session: { id }, lane: { world } }) {
      writeFileSync(world.path(`${id}.orders`), '\n');
      return leaked(Number(await written(world.path(`${id}.orders.pid`))));
    },
  },
};

export const PERSONAL_KINDS = ['file', 'file', 'stash', 'branch', 'temp file', 'container'];
