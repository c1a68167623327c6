import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Installed } from '../helpers/installed.js';
import { StandIn } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { COLLEAGUE, OWNER, openToAll, RepoAs, TEAM, testAsRoot } from './users.js';

function ownedRepo(world, init = []) {
  openToAll(world);
  const asRoot = world.repo('repo', { init });
  world.run('chown', ['-R', `${OWNER}:${TEAM}`, asRoot.dir]);
  return [new RepoAs(OWNER, asRoot), asRoot];
}

const rootsFiles = (repo) => repo.run('find', ['.', '-uid', '0']).stdout;

/** An agent whose process belongs to the repository's user. */
function agentOf(repo) {
  const pid = Number(repo.run('sh', ['-c', 'sleep 3600 >/dev/null 2>&1 & echo $!']).stdout);
  return new Installed(repo, repo, { pid });
}

testAsRoot(
  "under sudo no command leaves root's files in the user's repository",
  inWorld((world) => {
    const [owner, asRoot] = ownedRepo(world);
    const sudo = asRoot.with({ SUDO_UID: String(OWNER) });
    for (const command of ['clean --yes', 'init --agent claude', 'start', 'end', 'status', 'sweep --yes', 'sync']) {
      const { code, stderr } = sudo.gate(...command.split(' '));
      assert.is(rootsFiles(asRoot), '', command);
      assert.is(code, 1, command);
      assert.match(stderr, 'without sudo');
    }
    assert.is(sudo.gate('completion').code, 0);
    assert.is(owner.gate('end').code, 0);
  }),
);

testAsRoot(
  "under sudo no hook leaves root's files either",
  inWorld(async (world) => {
    const [owner, asRoot] = ownedRepo(world);
    assert.is(owner.gate('init', '--agent', 'claude').code, 0);
    const sudo = asRoot.with({ SUDO_UID: String(OWNER) });
    const session = new Installed(sudo);
    session.start();
    session.prompt();
    session.tool();
    await session.end();
    const head = owner.git('rev-parse', 'HEAD');
    assert.is(sudo.run('.git/hooks/post-checkout', [head, head, '1']).code, 0);
    assert.is(sudo.run('.git/hooks/pre-push', ['origin', 'url'], { input: '' }).code, 0);
    assert.is(rootsFiles(asRoot), '');
  }),
);

testAsRoot(
  "root without sudo, whom git does not let in, leaves the gate's files to the owner",
  inWorld(async (world) => {
    const [owner, asRoot] = ownedRepo(world);
    asRoot.gate('status');
    asRoot.gate('end');
    const session = new StandIn(asRoot);
    session.start();
    await session.end();
    assert.is(rootsFiles(asRoot), '');
    assert.is(owner.gate('end').code, 0);
  }),
);

function sharedClone(world) {
  const [owner, asRoot] = ownedRepo(world, ['--shared=group']);
  world.run('chmod', ['g+ws', asRoot.dir]);
  asRoot.git('config', '--global', 'safe.directory', '*');
  assert.is(owner.gate('init', '--agent', 'claude').code, 0);
  return [owner, new RepoAs(COLLEAGUE, asRoot)];
}

async function assertRecorded(repo, viewer) {
  const session = agentOf(repo);
  session.start();
  session.prompt();
  session.tool();
  repo.run('touch', [`left-by-${repo.uid}`]);
  await session.end();
  assert.ok(viewer.notes().some(({ id, ended }) => id === session.id && ended));
  assert.is(viewer.marker().state, 'debt');
  assert.is(viewer.errors(), '');
}

testAsRoot(
  "in a shared clone a second user's agent is recorded, and the first user's still is",
  inWorld(async (world) => {
    const [owner, colleague] = sharedClone(world);
    await assertRecorded(owner, colleague);
    await assertRecorded(colleague, owner);
    await assertRecorded(owner, colleague);
    assert.equal(
      colleague.json('doctor').diagnoses.filter(({ fix }) => fix),
      [],
    );
  }),
);

testAsRoot(
  'records that only the first user can write are shared by the fix that doctor prints',
  inWorld(async (world) => {
    const [owner, colleague] = sharedClone(world);
    await assertRecorded(owner, owner);
    owner.run('chmod', ['-R', 'g-w', '.git/gate']);
    const { fix } = colleague.json('doctor').diagnoses.find(({ subject }) => subject === 'environment');
    assert.is(owner.run('sh', ['-c', /`(.*)`/.exec(fix)[1]]).code, 0);
    await assertRecorded(colleague, owner);
  }),
);

test.run();
