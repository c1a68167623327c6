import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks, readPage } from '../helpers/docs.js';
import { assertIncidentReported, buildIncident } from '../helpers/incident.js';
import { Repo } from '../helpers/repo.js';
import { CHECKOUT, inWorld } from '../helpers/world.js';

// These install from the registry, so they are apart from the quick tests.

const NETWORK_SETTINGS = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_\w+|\w+_proxy|npm_config_(registry|cafile))$/i;

/** A copy of the sources with nothing built or installed, and no git-gate on PATH but what npm puts there. */
function freshCheckout(world) {
  const isSource = (path) => !/\/(\.git|node_modules|dist)$/.test(path);
  cpSync(CHECKOUT, world.path('source'), { recursive: true, filter: isSource });
  rmSync(world.path('bin/git-gate'));
  const network = Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_SETTINGS.test(name)));
  const source = new Repo(world, world.path('source'), {
    ...network,
    npm_config_prefix: world.dir,
    npm_config_audit: 'false',
  });
  source.git('init', '-q');
  source.git('add', '-A');
  source.git('commit', '-qm', 'Sources');
  return source;
}

function succeeds(repo, script) {
  const { code, stdout, stderr } = repo.run('bash', ['-ec', script]);
  assert.is(code, 0, `${script}\n${stdout}${stderr}`);
  return stdout;
}

async function assertWorksAlone(world) {
  rmSync(world.path('source'), { recursive: true });
  const repo = await buildIncident(world);
  assertIncidentReported(repo.gate('start').stdout);
  assert.is(repo.gate('init', '--agent', 'claude').code, 0);
  assert.ok(existsSync(repo.path('.git/hooks/pre-push')));
  assert.match(repo.read('../share/man/man1/git-gate.1'), 'git gate sweep');
}

test(
  'installed from the packed tarball, it reports the founding incident',
  inWorld(async (world) => {
    const source = freshCheckout(world);
    succeeds(source, `npm ci && ${/`(npm install -g "[^`]*)`/.exec(readPage('README.md'))[1]}`);
    assert.not.ok(
      readdirSync(world.path('lib/node_modules/git-session-gate')).includes('node_modules'),
      'it needs no dependencies',
    );
    await assertWorksAlone(world);
  }),
);

test(
  'installed from a git URL, it reports the founding incident',
  inWorld(async (world) => {
    const source = freshCheckout(world);
    succeeds(new Repo(world, world.home, source.env), `npm install -g git+file://${source.dir}`);
    await assertWorksAlone(world);
  }),
);

test(
  "the README's first command sets it up and runs it, and its tour works on that install",
  inWorld((world) => {
    const source = freshCheckout(world).with({ TMPDIR: world.dir });
    const [setUp, tour] = blocks('README.md', 'sh');
    assert.match(succeeds(source, setUp.split('\n')[0]), 'Usage: git gate');
    assert.match(succeeds(source, tour), 'notes.txt');
  }),
);

test.run();
