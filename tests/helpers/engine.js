import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './world.js';

/** Puts a program of that name first on the world's PATH. */
export function putCommand(world, name, script) {
  writeFileSync(join(world.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

const idOf = (name) => createHash('sha256').update(name).digest('hex');

/** A stand-in Docker. It hides the machine's own `docker` and `podman` from everything in the world. */
export class Engine {
  constructor(world) {
    Object.assign(this, { world, dir: world.path('engine') });
    mkdirSync(this.dir);
    writeFileSync(join(this.dir, 'calls'), '');
    putCommand(world, 'podman', 'exit 125');
    this.behave(`NODE_OPTIONS= exec node '${CHECKOUT}/tests/helpers/engine.cjs' '${this.dir}' "$@"`);
  }

  behave(script) {
    putCommand(this.world, 'docker', `echo "$1" >>'${this.dir}/calls'\n${script}`);
  }

  /** The first word of each call so far. */
  calls() {
    return readFileSync(join(this.dir, 'calls'), 'utf8').split('\n').filter(Boolean);
  }

  /** Starts a container, or restarts the one of that name, with the fields that `docker container inspect` prints. */
  run(name, { compose, mount, rm = false } = {}) {
    const Id = idOf(name);
    const file = join(this.dir, `${Id}.json`);
    // The time of a new file, so that it falls between two hooks just as a file would.
    writeFileSync(`${file}~`, '');
    const now = new Date(Math.ceil(statSync(`${file}~`).mtimeMs)).toISOString();
    const earlier = this.#all().find((container) => container.Id === Id);
    const container = {
      ...{ Id, Name: `/${name}`, Created: earlier?.Created ?? now, RestartCount: 0 },
      State: { Running: true, StartedAt: now, FinishedAt: earlier ? now : '0001-01-01T00:00:00Z' },
      Config: { Image: 'postgres:17', Labels: compose ? { 'com.docker.compose.project.working_dir': compose } : {} },
      HostConfig: { AutoRemove: rm },
      Mounts: mount ? [{ Type: 'bind', Source: mount, Destination: '/data' }] : [],
    };
    writeFileSync(`${file}~`, JSON.stringify(container));
    renameSync(`${file}~`, file);
  }

  remove(name) {
    rmSync(join(this.dir, `${idOf(name)}.json`));
  }

  #all() {
    const files = readdirSync(this.dir).filter((name) => name.endsWith('.json'));
    return files.map((name) => JSON.parse(readFileSync(join(this.dir, name), 'utf8')));
  }

  running() {
    return this.#all()
      .flatMap(({ Name, State }) => (State.Running ? Name.slice(1) : []))
      .sort();
  }
}
