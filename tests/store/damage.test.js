import { existsSync, readdirSync, rmSync, statSync, truncateSync, utimesSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { PRIVATE_FILES } from '../../lib/store/layout.ts';
import { Installed } from '../helpers/installed.js';
import { StandIn } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { gateOk, sharing } from '../sync/team.js';

const SEED = 20270103;

/** As a power cut does it, which leaves the file's time as it was. */
function cutTo(path, share) {
  const { size, mtimeMs } = statSync(path);
  truncateSync(path, Math.floor(size * share));
  utimesSync(path, mtimeMs / 1000, mtimeMs / 1000);
}

const DAMAGE = [(path) => cutTo(path, 0), cutTo, (path) => rmSync(path)];

/** Each is given a governed session that has left a file and a process in a worktree of its own. */
const STATES = {
  'was killed at work': (session) => session.kill(),
  async 'asked and ended'(session, main) {
    session.hook('PostToolUse');
    session.declare('ask', '-m', 'Which one?');
    session.stop();
    await session.end();
    gateOk(main, 'sync');
  },
  async 'was killed and found'(session, main) {
    await session.kill();
    const finder = new Installed(main);
    finder.start();
    await finder.end();
    gateOk(main, 'sync');
  },
};

const asPattern = (path) => new RegExp(`(^|/)${path.replace('.', '\\.').replace('*', '.+')}$`);
const keysOf = (repo) => repo.notes().map(({ kind, clone, id }) => `${kind}/${clone}/${id}`);

for (const [turn, [state, reach]] of Object.entries(STATES).entries()) {
  test(
    `after a session ${state}, the loss of any one private file hides no debt and drops no note`,
    inWorld(async (world) => {
      const { remote, a: main } = sharing(world);
      main.git('config', 'gate.govern', 'true');
      const side = main.worktree('side');
      const session = new Installed(main, side);
      session.start();
      gateOk(main, 'sync');
      session.prompt();
      session.call(() => {});
      session.tool();
      side.write({ 'left.txt': 'x' });
      const leaked = session.leak();
      await reach(session, main);

      const files = readdirSync(main.path('.git'), { recursive: true })
        .filter(
          (name) =>
            /(^|\/)gate[/-]/.test(name) && !/^(logs\/)?refs\//.test(name) && statSync(main.path('.git', name)).isFile(),
        )
        .sort();
      for (const name of files)
        assert.ok(
          Object.values(PRIVATE_FILES).some((path) => asPattern(path).test(name)),
          `${name} is not declared`,
        );
      const published = keysOf(remote);
      world.run('tar', ['-cf', 'saved.tar', '--format=posix', 'a/.git', 'remote.git']);
      const shares = fc.sample(fc.double({ min: 0.1, max: 0.9, noNaN: true }), { seed: SEED, numRuns: files.length });

      // Only `doctor` and the hooks themselves read the rest. Each file meets another damage in each state.
      const read = files.filter((name) => !/^gate-(git-)?hook|installed|fired\/(?!gate\.init)/.test(name));
      assert.ok(read.length >= 9, String(read));
      for (const [index, name] of read.entries()) {
        DAMAGE[(index + turn) % DAMAGE.length](main.path('.git', name), shares[index]);
        gateOk(main, 'sync');
        assert.equal(
          published.filter((key) => !keysOf(remote).includes(key)),
          [],
          name,
        );
        assert.ok(
          remote.notes().some(({ findings }) => findings?.length === 2),
          `${name}: the remote lost the debt`,
        );
        const told = new StandIn(main, { pid: process.pid }).start();
        assert.match(told, new RegExp(`${leaked}.*left\\.txt`, 's'), `${name}: ${told}`);
        world.run('sh', ['-c', 'rm -rf a/.git/gate a/.git/gate-worktree a/.git/refs remote.git && tar -xf saved.tar']);
        assert.ok(existsSync(main.path('.git', name)));
      }
    }),
  );
}

test(
  'a clone that loses its records and its notes at once takes them back from the remote',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const session = new StandIn(a.worktree('side'));
    session.start();
    session.repo.write({ 'left.txt': 'x' });
    await session.end();
    gateOk(a, 'sync');
    const published = keysOf(remote);
    rmSync(a.path('.git/gate'), { recursive: true });
    a.git('update-ref', '-d', 'refs/notes/gate');
    gateOk(a, 'sync');
    assert.equal(keysOf(remote), published);
    assert.match(new StandIn(a).start(), 'left.txt');
  }),
);

test(
  'a clone that is moved to another disk, with a link left at its old path, keeps its records',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = new StandIn(repo);
    session.start();
    session.declare('ask', '-m', 'Which one?');
    await session.end();
    const { clone } = session.row();
    world.run('sh', ['-c', 'cp -a repo elsewhere && rm -rf repo && ln -s elsewhere repo']);
    assert.equal([session.row().clone, session.row().own, session.row().note], [clone, true, 'Which one?']);
  }),
);

test.run();
