import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { eventually } from '../helpers/world.js';

const [USER, PASSWORD] = ['team', 'test-password'];

function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

const settings = (root, port) => `
RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${root}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[repository]
ROOT = ${root}/repositories
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`;

/** A real Gitea on loopback, with one private repository whose password the world's user knows. It ends with the world. */
export async function startGitea(world) {
  const found = world.run('sh', ['-c', 'command -v gitea']).code === 0;
  assert.ok(found, 'This test needs gitea on PATH. conda-forge has it: micromamba create -p DIR -c conda-forge gitea');
  const [root, port] = [world.path('gitea'), await freePort()];
  mkdirSync(root);
  writeFileSync(`${root}/app.ini`, settings(root, port));
  const [config, options] = [['--config', `${root}/app.ini`], { env: { HOME: root } }];
  const user = [
    '--username',
    USER,
    '--password',
    PASSWORD,
    '--email',
    'test@example.com',
    '--must-change-password=false',
  ];
  for (const args of [['migrate'], ['admin', 'user', 'create', ...user]]) {
    const { code, stdout, stderr } = world.run('gitea', [...args, ...config], options);
    assert.is(code, 0, stdout + stderr);
  }
  // Nothing reads a pipe while a test waits for a command.
  world.start('gitea', ['web', ...config], { ...options, stdio: 'ignore' });

  const origin = `http://127.0.0.1:${port}`;
  const headers = {
    authorization: `Basic ${btoa(`${USER}:${PASSWORD}`)}`,
    'content-type': 'application/json',
    connection: 'close',
  };
  const post = (path, body) =>
    fetch(`${origin}/api/v1${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
  const created = async (path, body) => {
    const response = await post(path, body);
    assert.is(response.status, 201, await response.clone().text());
    return response.json();
  };
  await eventually(() => fetch(`${origin}/api/healthz`).catch(() => false), 'Gitea listens');
  await created('/user/repos', { name: 'app', private: true, auto_init: true, default_branch: 'main' });
  const bare = new Repo(world, `${root}/repositories/${USER}/app.git`);
  const helper = `!f() { echo username=${USER}; echo password=${PASSWORD}; }; f`;
  bare.git('config', '--global', `credential.${origin}.helper`, helper);

  const pulls = `/repos/${USER}/app/pulls`;
  return {
    url: `${origin}/${USER}/app.git`,
    bare,
    /** Adds a pre-receive hook of the repository's own. */
    addRule(body) {
      bare.write({ 'hooks/pre-receive.d/rule': `#!/bin/sh\n${body}\n` });
      chmodSync(bare.path('hooks/pre-receive.d/rule'), 0o755);
    },
    /** Opens a pull request, squashes it into main and deletes its branch. */
    async squash(branch) {
      const { number } = await created(pulls, { title: `Merge ${branch}`, head: branch, base: 'main' });
      // Gitea refuses until it has checked the pull request for conflicts.
      const merge = () => post(`${pulls}/${number}/merge`, { Do: 'squash', delete_branch_after_merge: true });
      await eventually(async () => (await merge()).ok, `${branch} is merged`);
    },
  };
}
