import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks, readPage } from '../helpers/docs.js';
import { assertIncidentReported, buildIncident } from '../helpers/incident.js';
import { Repo } from '../helpers/repo.js';
import { CHECKOUT, inWorld, World } from '../helpers/world.js';
import { assertMainPath } from './main-path.js';

// These install from the registry, so they are apart from the quick tests.

const NETWORK_SETTINGS = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_\w+|\w+_proxy|npm_config_(registry|cafile))$/i;
const NETWORK = Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_SETTINGS.test(name)));

/** Directories to put first on PATH. Where one is not given, the test uses the program that is on PATH already. */
const { OLDEST_NODE_BIN, LTS_NODE_BIN, OLDEST_GIT_BIN, CURRENT_GIT_BIN } = process.env;

const GIT_3_DEFAULTS = {
  'safe.bareRepository': 'explicit',
  'init.defaultObjectFormat': 'sha256',
  'init.defaultRefFormat': 'reftable',
};

/** Each manager's program, and the commands that the manual gives for it. */
const MANAGERS = {
  'npm 10': { program: 'npm10/bin/npm-cli.js', tarball: 'npm install -g "$1"', 'git URL': 'npm install -g "$1"' },
  'npm 12': {
    program: 'npm12/bin/npm-cli.js',
    tarball: 'npm install -g "$1"',
    'git URL': 'npm install -g --allow-git=all "$1"',
  },
  pnpm: {
    program: '.bin/pnpm',
    tarball: 'pnpm add -g "$1"',
    'git URL': 'pnpm add -g --allow-build="git-session-gate@$1" "$1"',
  },
};

/** Every manager meets both sources, and every Node both gits. npm 12 does not run on Node 20. */
const MATRIX = [
  ['npm 10', 'tarball', OLDEST_NODE_BIN, OLDEST_GIT_BIN],
  ['npm 10', 'git URL', OLDEST_NODE_BIN, CURRENT_GIT_BIN],
  ['npm 12', 'tarball', LTS_NODE_BIN, CURRENT_GIT_BIN],
  ['npm 12', 'git URL', LTS_NODE_BIN, OLDEST_GIT_BIN],
  ['pnpm', 'tarball', OLDEST_NODE_BIN, CURRENT_GIT_BIN],
  ['pnpm', 'git URL', LTS_NODE_BIN, CURRENT_GIT_BIN],
];

const versionOf = (directory, program) =>
  /\d+\.\d+/.exec(execFileSync(join(directory ?? '', program), ['--version'], { encoding: 'utf8' }))[0];

/** Leaves no git-gate on PATH but what a package manager puts there. Returns a place to run the manager in. */
function installer(world, ...directories) {
  rmSync(world.path('bin/git-gate'));
  world.env.PATH = [world.bin, ...directories.filter(Boolean), world.env.PATH].join(':');
  return new Repo(world, world.home, {
    ...NETWORK,
    npm_config_prefix: world.dir,
    npm_config_audit: 'false',
    npm_config_cache: packer.path('npm-cache'),
    npm_config_prefer_offline: 'true',
    PNPM_HOME: world.dir,
  });
}

/** A repository of the sources, with nothing built or installed. */
function freshCheckout({ world, env }) {
  const isSource = (path) => !/\/(\.git|node_modules|dist)$/.test(path);
  cpSync(CHECKOUT, world.path('source'), { recursive: true, filter: isSource });
  const source = new Repo(world, world.path('source'), env);
  source.git('init', '-q');
  source.git('add', '-A');
  source.git('commit', '-qm', 'Sources');
  return source;
}

function succeeds(repo, script, ...args) {
  const { code, stdout, stderr } = repo.run('bash', ['-ec', script, 'bash', ...args]);
  assert.is(code, 0, `${script}\n${stdout}${stderr}`);
  return stdout;
}

/** The world in which the tarball is packed, once, by the newer Node. */
const packer = new World();
let tarball;
test.after(() => packer.destroy());

test('packed and installed as the README says, it stands alone and reports the founding incident', async () => {
  const source = freshCheckout(installer(packer, LTS_NODE_BIN));
  succeeds(source, `npm ci && ${/`(npm install -g "[^`]*)`/.exec(readPage('README.md'))[1]}`);
  tarball = packer.path('package.tgz');
  succeeds(source, 'mv ./*.tgz "$1"', tarball);
  rmSync(source.dir, { recursive: true });

  const installed = new Repo(packer, packer.path('lib/node_modules/git-session-gate'));
  assert.not.ok(readdirSync(installed.dir).includes('node_modules'), 'it needs no dependencies');
  assert.match(installed.read('dist/THIRD-PARTY-NOTICES.txt'), /^yargs \d/m);
  assert.match(installed.read('dist/git-gate.1'), 'git gate sweep');
  assertIncidentReported((await buildIncident(packer)).gate('start').stdout);
});

for (const [name, from, node, git] of MATRIX) {
  const [nodeVersion, gitVersion] = [versionOf(node, 'node'), versionOf(git, 'git')];
  const canRun = name !== 'npm 12' || Number.parseInt(nodeVersion, 10) >= 22;
  (canRun ? test : test.skip)(
    `installed by ${name} from a ${from}, a session's main path works on Node ${nodeVersion} and git ${gitVersion}`,
    inWorld(async (world) => {
      const manager = MANAGERS[name];
      const home = installer(world, node, git);
      const program = join(CHECKOUT, 'tests/package/managers/node_modules', manager.program);
      symlinkSync(program, join(world.bin, name.split(' ')[0]));
      succeeds(home, manager[from], from === 'tarball' ? tarball : `git+file://${freshCheckout(home).dir}`);
      rmSync(world.path('source'), { recursive: true, force: true });
      if (git === CURRENT_GIT_BIN)
        for (const [key, value] of Object.entries(GIT_3_DEFAULTS)) home.git('config', '--global', key, value);
      await assertMainPath(world);
    }),
  );
}

test(
  "the README's first command sets it up and runs it, and its tour works on that install",
  inWorld((world) => {
    const source = freshCheckout(installer(world)).with({ TMPDIR: world.dir });
    const [setUp, tour] = blocks('README.md', 'sh');
    assert.match(succeeds(source, setUp.split('\n')[0]), 'Usage: git gate');
    assert.match(succeeds(source, tour), 'notes.txt');
  }),
);

test.run();
