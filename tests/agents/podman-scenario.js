import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { putCommand } from '../helpers/engine.js';
import { NAMES, STOP, withAgent } from './real.js';

// containers.real.js runs this in namespaces of its own. Podman keeps everything in the test's world.

const pathOf = (name) =>
  realpathSync(spawnSync('sh', ['-c', `PATH=$PATH:/usr/sbin command -v ${name}`], { encoding: 'utf8' }).stdout.trim());

/** Gives the world a `podman` with one image, and hides the machine's `docker`. */
function furnishPodman(world) {
  const home = world.path('podman');
  mkdirSync(`${home}/image`, { recursive: true });
  writeFileSync(`${home}/containers.conf`, '[engine]\nlock_type = "file"\n');
  const flags = `--root ${home}/root --runroot ${home}/run --tmpdir ${home}/tmp --storage-driver vfs --runtime ${pathOf('runc')} --cgroup-manager cgroupfs --events-backend none`;
  putCommand(world, 'podman', `CONTAINERS_CONF=${home}/containers.conf exec ${pathOf('podman')} ${flags} "$@"`);
  putCommand(world, 'docker', 'exit 1');
  copyFileSync(pathOf('busybox'), `${home}/image/busybox`);
  const podman = (line) => {
    const { code, stdout, stderr } = world.run('sh', ['-c', line], { cwd: home });
    assert.is(code, 0, stderr);
    return stdout.split('\n').filter(Boolean).sort();
  };
  podman('tar -C image -c . | podman import - box');
  return podman;
}

const start = (name, directory) =>
  `podman run -d --name ${name} --network none --stop-timeout 1 --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 -v ${directory}:/work box /busybox sleep 3600`;

for (const name of NAMES)
  test(
    `${name}: its Podman container is reported and stopped, and a person's and a live session's are not`,
    withAgent(name, async (agent, world) => {
      const podman = furnishPodman(world);
      const repo = agent.repo();
      try {
        const working = await agent.start(repo, [{ sh: start('live', repo.dir) }, { hang: true }], {
          unconfined: true,
        });
        await working.waitForRequests(2);
        const meanwhile = () => {
          podman(start('personal', repo.dir));
          return { sh: start('left', repo.dir) };
        };
        await agent.session(repo, [meanwhile, STOP], { unconfined: true });
        assert.equal(podman('podman ps --format {{.Names}}'), ['left', 'live', 'personal']);

        assert.equal(repo.findings(), { containers: 1 });
        const { last } = await agent.session(repo, [STOP]);
        assert.match(last, /1 running container that a session started: \\*"left: podman \w{12}, image localhost\/box/);
        const { stopped, ended } = repo.json('clean', '--yes');
        assert.equal([stopped.length, ended], [1, []]);
        assert.equal(podman('podman ps --format {{.Names}}'), ['live', 'personal']);
        assert.equal(podman('podman ps --all --format {{.Names}}'), ['left', 'live', 'personal']);
        assert.equal([repo.findings(), repo.errors()], [{}, '']);
      } finally {
        podman('podman rm --all --force --time 0');
      }
    }),
  );

test.run();
