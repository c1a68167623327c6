import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { eventually } from './world.js';

const SERVER = fileURLToPath(new URL('http-server.js', import.meta.url));

/**
 * Serves a bare repository with `git http-backend` on loopback, behind a password. The server is a process of the
 * world, so it answers while a test waits for a command, and it ends with the world.
 */
export async function httpRemote(remote, { username = 'tester', password = 'test-password' } = {}) {
  const { world } = remote;
  const control = mkdtempSync(world.path('http-'));
  /** `password` is the default, `open` needs none, `refuse` answers 403 and `hang` never answers. */
  const setMode = (mode) => writeFileSync(join(control, 'mode'), mode);
  setMode('password');
  writeFileSync(join(control, 'requests'), '');
  const server = world.start(process.execPath, [SERVER, world.dir, `${username}:${password}`, control]);
  const port = await eventually(() => Number.parseInt(server.output.stdout, 10), 'the server listens');
  const origin = `http://127.0.0.1:${port}`;
  /** Every repository of the world is served. */
  const urlOf = (repo) => `${origin}/${relative(world.dir, repo.dir)}`;
  return {
    url: urlOf(remote),
    urlOf,
    username,
    password,
    setMode,
    /** `{ url, authorized }` for each request so far. */
    requests: () => readFileSync(join(control, 'requests'), 'utf8').split('\n').filter(Boolean).map(JSON.parse),
    /** Gives the world's user a credential helper that knows the password. */
    rememberPassword() {
      const helper = `!f() { echo username=${username}; echo password=${password}; }; f`;
      remote.git('config', '--global', `credential.${origin}.helper`, helper);
    },
  };
}
