import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { HOUR, inWorld } from '../helpers/world.js';
import {
  after,
  assertKept,
  assertRestores,
  assertRoundTrip,
  collectGarbage,
  filesIn,
  stateOf,
  sweep,
  withSide,
} from './fixture.js';

const TAG = 'Signature: 8a477f597d28d172789f06886806bc55\n';
const rescues = (repo) => repo.json('restore').rescues;
const hasObject = (repo, id) => repo.run('git', ['cat-file', '-e', id]).code === 0;

function rescueTest(name, body, init) {
  test(
    name,
    inWorld((world) => body({ world, ...withSide(world, {}, init) })),
  );
}

/** Leaves `side` and `main` with changes that conflict. */
function diverge({ repo, side }) {
  side.commit({ 'README.md': 'side\n' });
  repo.commit({ 'README.md': 'main\n' });
}

function addSubmodule({ world, side }) {
  side.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', world.remote().dir, 'libs/sub');
  side.git('commit', '-q', '-m', 'Add a submodule');
  return new Repo(world, side.path('libs/sub'));
}

rescueTest('an ignored .env is rescued, and what git has is not stored twice', ({ repo, side }) => {
  side.write({ '.env': 'SECRET=1\n' });
  const before = stateOf(side);
  sweep(repo, '--yes');
  assert.equal(Object.keys(filesIn(rescues(repo)[0].files)), ['', '/.env', '/.git']);
  assert.match(repo.gate('restore').stdout, /^side +\S+side +side, put away/);
  assertRestores(repo, side, before);
  assert.equal(rescues(repo), []);
  assert.is(repo.git('for-each-ref', 'refs/gate/rescues'), '');
  assert.not.match(repo.git('worktree', 'list'), 'locked');
});

rescueTest('no rescued file or path travels with `git push --mirror`', ({ world, repo, side }) => {
  side.write({ '.env': 'SECRET ignored', 'staged.txt': 'SECRET staged', 'new.txt': 'SECRET untracked' });
  side.git('add', 'staged.txt');
  assert.ok(sweep(repo, '--yes', '--rescue').side.rescue);
  const mirror = world.repo('mirror', { commit: false, init: ['--bare'] });
  repo.git('push', '-q', '--mirror', mirror.dir);
  const sent = mirror.git('cat-file', '--batch', '--batch-all-objects');
  assert.match(sent, 'hello');
  for (const text of ['SECRET', world.dir]) assert.not.match(sent, text);
});

rescueTest('commits on a detached HEAD, or on a branch whose upstream is gone, stay reachable', ({ repo, side }) => {
  const detached = repo.worktree('detached', '--detach');
  const commits = [side.commit({ 'a.txt': 'a' }), detached.commit({ 'b.txt': 'b' })];
  repo.git('config', 'branch.side.remote', 'origin');
  repo.git('config', 'branch.side.merge', 'refs/heads/gone');
  sweep(repo, '--yes');
  repo.git('reflog', 'expire', '--expire=now', '--all');
  collectGarbage(repo);
  assert.not(existsSync(detached.dir));
  assert.is(repo.git('rev-parse', 'side'), commits[0]);
  assert.match(repo.git('rev-list', '--all'), commits[1]);
});

rescueTest('caches are deleted, and what is only named like one is not', ({ repo, side }) => {
  const caches = {
    'node_modules/a/index.js': 'a',
    'src/.venv/lib/b.py': 'b',
    'target/CACHEDIR.TAG': TAG,
    'target/c.o': 'c',
  };
  side.write({ 'ignored/CACHEDIR.TAG': 'not a tag', 'ignored/.venv': 'a file' });
  const before = stateOf(side);
  side.write(caches);
  sweep(repo, '--yes');
  assertRestores(repo, side, before);
});

rescueTest('a tracked, a patched or an unignored file inside a cache is kept', ({ repo, side }) => {
  side.write({ 'src/node_modules/vendored.js': 'one', 'src/node_modules/notes.txt': 'mine', 'out/CACHEDIR.TAG': TAG });
  side.git('add', '-f', 'src/node_modules/vendored.js');
  side.git('commit', '-q', '-m', 'Vendor');
  side.write({ 'src/node_modules/vendored.js': 'two', 'node_modules/a/patched.js': 'patch', '.venv/.env': 'KEY=1' });
  const before = stateOf(side);
  const installed = { 'node_modules/.package-lock.json': '{}', 'node_modules/a/package.json': '{}' };
  side.write(installed);
  const earlier = new Date(Date.now() - HOUR);
  for (const name of Object.keys(installed)) utimesSync(side.path(name), earlier, earlier);
  sweep(repo, '--yes', '--rescue');
  assertRestores(repo, side, before);
});

rescueTest('a file that was put in a cache by hand is kept, though an install came after it', ({ repo, side }) => {
  const handMade = {
    'node_modules/notes.txt': 'notes',
    'node_modules/scratch/try.js': 'try',
    'node_modules/@scope/a/lib/patched.js': 'patch',
    '.venv/keys.txt': 'keys',
    '.venv/lib/python3.12/site-packages/b/patched.py': 'patch',
  };
  side.write(handMade);
  const stamps = {
    'node_modules/.package-lock.json': '{}',
    '.venv/lib/python3.12/site-packages/b.dist-info/RECORD': '',
  };
  side.write({
    ...stamps,
    'node_modules/@scope/a/package.json': '{}',
    'node_modules/@scope/a/lib/index.js': 'a',
    '.venv/pyvenv.cfg': '',
    '.venv/bin/b': '',
    '.venv/lib/python3.12/site-packages/b/__init__.py': '',
  });
  const setTime = (name, hours) => utimesSync(side.path(name), new Date(), new Date(Date.now() + hours * HOUR));
  for (const name of Object.keys(handMade)) if (name.includes('patched')) setTime(name, 1);
  for (const name of Object.keys(stamps)) setTime(name, 2);
  sweep(repo, '--yes');
  repo.gate('restore', 'side');
  const back = side.run('find', ['node_modules', '.venv', '-type', 'f']).stdout.trim().split('\n');
  assert.equal(back.sort(), Object.keys(handMade).sort());
});

rescueTest('a patch and a stray file are kept from a node_modules whose installer left no stamp', ({ repo, side }) => {
  const handMade = { 'node_modules/a/patched.js': 'patch', 'node_modules/notes.txt': 'notes' };
  side.write({ ...handMade, 'node_modules/a/package.json': '{}', 'node_modules/a/index.js': 'a' });
  utimesSync(side.path('node_modules/a/patched.js'), new Date(), new Date(Date.now() + HOUR));
  sweep(repo, '--yes');
  repo.gate('restore', 'side');
  const back = side.run('find', ['node_modules', '-type', 'f']).stdout.trim().split('\n');
  assert.equal(back.sort(), Object.keys(handMade));
});

rescueTest('a link’s target outside is untouched, through a sweep and a purge', ({ world, repo, side }) => {
  const outside = new Repo(world, world.path('outside'));
  outside.write({ 'precious.txt': 'precious', 'CACHEDIR.TAG': TAG });
  const before = filesIn(outside.dir);
  mkdirSync(side.path('.venv'));
  for (const name of ['node_modules', '.venv/lib', 'out.log']) symlinkSync(outside.dir, side.path(name));
  assert.ok(sweep(repo, '--yes', '--rescue').side.rescue);
  repo.gate('sweep', '--purge', '--yes');
  assert.equal(filesIn(outside.dir), before);
});

rescueTest('bytes that a filter or a line-ending rule hides from git come back', ({ repo, side }) => {
  repo.git('config', 'filter.strip.clean', 'tr 0-9 x');
  side.commit({ '.gitattributes': '*.nb filter=strip\n*.crlf text\n', 'run.nb': 'out 42\n', 'a.crlf': 'a\r\nb\n' });
  assert.is(side.git('status', '--short'), '');
  assertRoundTrip(repo, side);
});

rescueTest('an edit that leaves size and time alone comes back', ({ repo, side }) => {
  repo.git('config', 'core.checkStat', 'minimal');
  repo.git('config', 'core.trustCtime', 'false');
  const backdate = () => utimesSync(side.path('README.md'), 1e9, 1e9);
  backdate();
  side.git('update-index', '--refresh');
  side.write({ 'README.md': 'HELLO\n' });
  backdate();
  assert.is(side.git('status', '--short'), '');
  assertRoundTrip(repo, side);
});

rescueTest('a staged-only blob, an intent to add, a written tree and hidden edits survive gc', ({ repo, side }) => {
  side.write({ 'src/a.txt': 'staged only\n', 'later.txt': 'later\n', 'README.md': 'hidden\n' });
  side.git('add', 'src/a.txt');
  side.git('write-tree');
  side.git('add', '-N', 'later.txt');
  side.git('update-index', '--assume-unchanged', 'README.md');
  side.write({ 'src/a.txt': 'then edited\n' });
  assertRoundTrip(repo, side, '--rescue');
  assert.is(side.git('show', ':src/a.txt'), 'staged only');
});

rescueTest('a split index, a sparse index and config.worktree come back', ({ repo, side }) => {
  const sparse = repo.worktree('sparse');
  sparse.git('sparse-checkout', 'set', '--cone', '--sparse-index', 'docs');
  sparse.git('config', '--worktree', 'user.name', 'Teammate');
  side.write({ 'staged.txt': 'staged' });
  side.git('add', 'staged.txt');
  side.git('update-index', '--split-index');
  const before = stateOf(sparse);
  assertRoundTrip(repo, side, '--rescue');
  assertRestores(repo, sparse, before);
  assert.is(sparse.git('config', 'user.name'), 'Teammate');
});

rescueTest('a conflicted rebase with an autostash can be aborted afterwards', (scene) => {
  const { repo, side } = scene;
  diverge(scene);
  side.write({ 'src/a.txt': 'stashed\n' });
  side.run('git', ['rebase', '--autostash', 'main']);
  assertKept(repo, side, 'a half-done rebase', []);
  assertRoundTrip(repo, side, '--rescue');
  side.git('rebase', '--abort');
  assert.equal([side.read('src/a.txt'), side.read('README.md')], ['stashed\n', 'side\n']);
});

rescueTest('a merge of a commit on no branch can be finished afterwards', (scene) => {
  const { repo, side } = scene;
  diverge(scene);
  const orphan = repo.git('commit-tree', '-p', 'main~', '-m', 'On no branch', 'main^{tree}');
  side.run('git', ['merge', orphan]);
  assertRoundTrip(repo, side, '--rescue');
  side.git('commit', '-qam', 'Merge');
  assert.is(side.git('rev-parse', 'HEAD^2'), orphan);
});

rescueTest('commits in its reflog, refs/worktree and refs/bisect survive gc', ({ repo, side }) => {
  side.git('switch', '-q', '--detach');
  const commits = [side.commit({ 'abandoned.txt': 'abandoned' })];
  side.git('switch', '-q', 'side');
  for (const ref of ['refs/worktree/saved', 'refs/bisect/bad']) {
    commits.push(side.git('commit-tree', '-m', ref, 'HEAD^{tree}'));
    side.git('update-ref', ref, commits.at(-1));
  }
  assertRoundTrip(repo, side);
  for (const commit of commits) assert.ok(hasObject(repo, commit));
});

rescueTest(
  'a deleted branch comes back with its settings and its reflog',
  ({ repo, side }) => {
    repo.git('config', 'branch.side.description', 'Two\nlines');
    side.commit({ 'work.txt': 'first try' });
    side.git('reset', '-q', '--hard', 'main');
    side.commit({ 'work.txt': 'work' });
    repo.git('merge', '-q', '--squash', 'side');
    repo.git('commit', '-q', '-m', 'Squash');
    const branch = () => [repo.git('reflog', 'side'), repo.git('config', '--get-all', 'branch.side.description')];
    const before = branch();
    assert.is(assertRoundTrip(repo, side).deletesBranch, true);
    assert.equal(branch(), before);
  },
  ['--object-format=sha256'],
);

rescueTest('empty and read-only directories, a fifo, a hard link and times come back', ({ repo, side }) => {
  mkdirSync(side.path('empty/nested'), { recursive: true, mode: 0o750 });
  side.run('mkfifo', ['pipe.log']);
  linkSync(side.path('README.md'), side.path('twin.log'));
  utimesSync(side.path('src/a.txt'), 1e9, 1e9);
  chmodSync(side.path('src/a.txt'), 0o400);
  chmodSync(side.path('src'), 0o500);
  assertRoundTrip(repo, side);
  assert.is(statSync(side.path('README.md')).ino, statSync(side.path('twin.log')).ino);
  assert.is(statSync(side.path('src/a.txt')).mtimeMs, 1e12);
});

rescueTest('a submodule’s own commit, stash or edit holds it, checked out or not', (scene) => {
  const { repo, side } = scene;
  const sub = addSubmodule(scene);
  sub.write({ 'README.md': 'edit' });
  assertKept(repo, side, 'a submodule has uncommitted work');
  sub.git('stash', '-q');
  assertKept(repo, side, 'exists only here: "libs/sub"');
  sub.git('stash', 'pop', '-q');
  sub.git('commit', '-qam', 'Only here');
  side.git('commit', '-qam', 'Point at it');
  assertKept(repo, side, 'exists only here');
  side.git('submodule', '-q', 'deinit', 'libs/sub');
  assertKept(repo, side, 'exists only here');
});

rescueTest('a submodule with no work of its own comes back, in another place too', (scene) => {
  const { world, repo, side } = scene;
  addSubmodule(scene);
  assertRoundTrip(repo, side);
  sweep(repo, '--yes');
  repo.worktree('side', '--detach');
  repo.gate('restore', 'side', '--to', world.path('far/away'));
  const sub = new Repo(world, world.path('far/away/libs/sub'));
  assert.equal([sub.git('rev-parse', '--show-toplevel'), sub.git('status', '--short')], [sub.dir, '']);
});

rescueTest('a name and a branch that were reused are never overwritten', ({ world, repo, side }) => {
  const head = side.git('rev-parse', 'HEAD');
  side.write({ '.env': 'first' });
  sweep(repo, '--yes');
  repo.worktree('side').commit({ 'new.txt': 'new' });
  side.write({ '.env': 'second' });
  const second = stateOf(side);
  const refused = repo.gate('restore', 'side');
  assert.is(refused.code, 1);
  assert.match(refused.stderr, /already exists.*--to PATH/);
  assert.is(sweep(repo, '--yes').side.rescue, 'side-2');
  repo.gate('restore', 'side-2');

  assert.match(repo.gate('restore', 'side', '--to', '../first').stdout, 'HEAD is detached');
  const first = new Repo(world, world.path('first'));
  assert.equal(
    [first.read('.env'), first.git('rev-parse', 'HEAD'), first.git('status', '--short')],
    ['first', head, ''],
  );
  assert.equal(stateOf(side), second);
  assert.match(repo.gate('restore', 'side').stderr, 'no rescue called "side"');
});

rescueTest('a rescue outlives its branch, a rewritten base and a move of the clone', ({ world, repo, side }) => {
  side.commit({ 'work.txt': 'work' });
  sweep(repo, '--yes');
  repo.git('branch', '-D', 'side');
  repo.git(
    'reset',
    '-q',
    '--hard',
    repo.git('commit-tree', '-m', 'Rewritten', repo.git('hash-object', '-t', 'tree', '/dev/null')),
  );
  repo.git('reflog', 'expire', '--expire=now', '--all');
  collectGarbage(repo);
  renameSync(repo.dir, world.path('moved'));
  assert.is(new Repo(world, world.path('moved')).gate('restore', side.dir).stderr, '');
  assert.equal([side.git('status', '--short', '--branch'), side.read('src/a.txt')], ['## side', 'a\n']);
});

rescueTest('a branch with no commit yet, and a restored worktree is not stale', ({ repo, side }) => {
  side.git('switch', '-q', '--orphan', 'fresh');
  side.write({ 'first.txt': 'first' });
  side.git('add', 'first.txt');
  sweep(repo, '--yes', '--rescue');
  collectGarbage(repo);
  after(repo).gate('restore', 'fresh');
  assert.is(side.git('show', ':first.txt'), 'first');
  assertKept(repo, side, /^active/);
});

rescueTest('rescues go only by --purge, once confirmed and old enough', ({ repo, side }) => {
  side.git('switch', '-q', '--detach');
  const commit = side.commit({ 'work.txt': 'work' });
  side.write({ '.env': 'secret' });
  sweep(repo, '--yes');
  after(repo, 400).gate('sweep', '--yes');
  after(repo, 400).gate('end');
  assert.match(repo.gate('sweep', '--purge').stdout, /1 rescue .* to delete for good/);
  after(repo, 10).gate('sweep', '--purge', '--older-than', '30d', '--yes');
  const [{ files }] = rescues(repo);
  assert.is(readFileSync(`${files}/.env`, 'utf8'), 'secret');
  assert.match(repo.gate('sweep', '--purge', '--yes').stdout, 'Deleted 1 rescue');
  collectGarbage(repo);
  assert.equal([rescues(repo), existsSync(files), hasObject(repo, commit)], [[], false, false]);
});

test(
  'a bare repository, and a sparse worktree of a partial clone',
  inWorld((world) => {
    const { repo: source } = withSide(world);
    source.git('config', 'uploadpack.allowFilter', 'true');
    const bare = world.clone(`file://${source.dir}`, 'bare.git', '--bare', '--filter=blob:none');
    const partial = bare.worktree('partial', '--no-checkout', '-b', 'partial');
    partial.git('sparse-checkout', 'set', 'docs');
    partial.git('checkout', '-q');
    partial.write({ '.env': 'secret', 'staged.txt': 'staged' });
    partial.git('add', 'staged.txt');
    assertRoundTrip(bare, partial, '--rescue');
  }),
);

test.run();
