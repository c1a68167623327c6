import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { backdate } from '../helpers/incident.js';
import { startSession } from '../helpers/stand-in.js';
import { CLI, DAY, eventually, HOUR, inWorld } from '../helpers/world.js';

function configured(world, gitgate, name) {
  const repo = world.repo(name);
  repo.commit({ '.gitgate': gitgate, '.gitignore': 'scratch/\n' });
  return repo;
}

const problems = (repo) =>
  repo
    .json('check')
    .findings.find(({ check }) => check === 'config')
    ?.items.join('\n') ?? '';
const trust = (repo, answer) => repo.run('script', ['-qec', 'git gate trust', '/dev/null'], { input: `${answer}\n` });

test(
  'a misspelt key or a bad value is named, with its file, and the other checks still run',
  inWorld((world) => {
    const repo = world.repo();
    const cases = {
      '[gate]\nbsae = main': /unknown key gate\.bsae.*base/,
      '[gaet]\nbase = main': /unknown key gaet\.base/,
      '[include]\npath = /etc/passwd': /unknown key include\.path/,
      '[gate "a"]\ndirectory = x\nmaxSize = lots': /bad value "lots" for gate\.a\.maxsize/,
      '[gate "a"]\ndirectory = x\nmaxFiles = 1,000': /no separators/,
      '[gate "a"]\nlock = x\nmaxAge = 48': /a number and a unit/,
      '[gate "uncomitted"]\nenabled = false': /not a built-in check/,
      '[gate "a"]\ndirectory = tmp-*': /one directory/,
      '[gate "a"]\nlock = $TMPDIR/*.lock': /not expanded/,
      '[gate "locks"]\nmaxAge = 1M': /months or minutes/,
      '[gate "locks"]\ntimeout = 30d': /at most 1h/,
      '[gate]\nverifyTimeout = 25h': /at most 24h/,
      '[gate "a"]\nprocess = (': /Invalid regular expression/,
      '[gate "a"]\nprocess = [[:digit:]]': /POSIX classes/,
      '[gate "a"]\nprocess = \\d+': /line 2 .* a backslash is written twice/,
      '[gate "a"]\nprocess = x\ndirectory = y': /cannot have directory/,
      '[gate "uncomitted"]\nmax = 1': /not a built-in check/,
      '[gate "uncommitted"]\ncommand = true': /cannot have command/,
      '[gate "a\u001b[0m"]\nlock = x': /needs another name/,
      '[gate]\r\tbase = main\r': /bare CR/,
      '[gate\nbase = main': /line \d is not git-config syntax/,
      [`# ${'x'.repeat(70_000)}`]: /over the limit of 64 KB/,
    };
    for (const [text, expected] of Object.entries(cases)) {
      repo.write({ '.gitgate': text });
      const { findings } = repo.json('check');
      assert.equal(
        findings.map(({ check }) => check),
        ['uncommitted', 'config'],
        text,
      );
      assert.match(findings[1].items[0], expected);
      assert.match(findings[1].items[0], repo.path('.gitgate'));
    }
    assert.match(startSession(repo).inherited, 'config: unknown');
    repo.git('config', 'gate.publish', 'sometimes');
    assert.match(problems(repo), /\.git\/config: bad value "sometimes" for gate\.publish/);
  }),
);

test(
  'a .gitgate that is a link to a device is refused unread',
  inWorld((world) => {
    const repo = world.repo();
    symlinkSync('/dev/zero', repo.path('.gitgate'));
    assert.match(problems(repo), 'not a regular file');
  }),
);

test(
  'a file as people really save it gives the same result',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ '.git/info/exclude': '*', 'scratch/big': 'x'.repeat(3000) });
    const spellings = [
      '[gate "spool"]\n\tdirectory = scratch\n\tmaxSize = 2k\n',
      '\ufeff[gate "spool"]\r\n  directory = scratch/\r\n  maxSize = 2KB\r\n',
      '[GATE "Spool"]\nDirectory="./scratch" ; why\nMAXSIZE = 2 KiB   # why\nenabled',
      '[gate.spool]\ndirectory = scratch\nmaxsize = 2048\nenabled = Yes',
    ];
    for (const text of spellings) {
      repo.write({ '.gitgate': text });
      assert.equal(
        repo.json('check').findings.map(({ check, summary }) => `${check}: ${summary}`),
        ['spool: 1 file, 2.9 KB (limit 2 KB)'],
      );
    }
  }),
);

test(
  'no .gitgate crashes the suite or makes it green',
  inWorld((world) => {
    const repo = world.repo();
    const piece = fc.oneof(
      fc.constantFrom('[gate]', '[gate "x"]', '[gate "locks"]', '[gate "__proto__"]', '[gate ""]', '\\', '"', '#'),
      fc
        .tuple(
          fc.constantFrom('max', 'maxAge', 'maxSize', 'lock', 'process', 'timeout', 'base', 'constructor'),
          fc.oneof(fc.string(), fc.constantFrom('1e999', '-1', '9'.repeat(30), '0')),
        )
        .map((pair) => pair.join('=')),
      fc.string({ unit: 'binary', maxLength: 8 }),
    );
    const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 6 }), (lines) => {
      repo.write({ '.gitgate': `[gate "y"]\n${lines.join('\n')}` });
      assert.is(repo.findings().uncommitted, 1);
    });
    fc.assert(property, { seed: 7, numRuns: 40 });
  }),
);

test(
  "the user's config wins, and a checked-out file cannot govern, share or add detail",
  inWorld((world) => {
    const repo = configured(world, '[gate]\ngovern = true\ndetail = true\n[gate "uncommitted"]\nmax = 5\n');
    repo.write({ 'secret-name.txt': 'x' });
    assert.equal(repo.findings(), {});
    assert.match(repo.gate('check').stdout, 'gate.govern, gate.detail in .gitgate has no effect');
    repo.git('config', 'gate.uncommitted.max', '0');
    assert.is(startSession(repo).stop().stdout, '');
    assert.is(repo.marker().state, 'debt');
    assert.not.match(JSON.stringify(repo.notes()), 'secret-name');
    repo.git('config', 'gate.uncommitted.enabled', 'false');
    assert.equal(repo.gate('check').code, 0);
  }),
);

test(
  'a checked-out file cannot end processes, notify, sign or label',
  inWorld((world) => {
    const own = 'cleanAtEnd = true\nnotify = true\nsign = true\nlabel = x';
    const repo = configured(world, `[gate]\nverify = true\nverifyTimeout = 24h\nmessage = x\n${own}\n`);
    assert.equal(repo.findings(), {});
    assert.match(repo.gate('check').stdout, 'gate.cleanatend, gate.notify, gate.sign, gate.label in .gitgate has no');
  }),
);

test(
  'a watched directory counts dotfiles, follows no link and stops past its limit',
  inWorld((world) => {
    const repo = configured(world, '[gate "spool"]\ndirectory = scratch\nmaxFiles = 2\n');
    assert.equal(repo.findings(), {}, 'a missing directory is empty');
    repo.write({ 'scratch/.hidden': '', '../outside/a': '', '../outside/b': '' });
    symlinkSync(world.path('outside'), repo.path('scratch/link'));
    assert.equal(repo.findings(), {});
    repo.run('sh', ['-c', 'cd scratch && seq -f .%g 8000 | xargs touch']);
    assert.match(repo.json('check').findings[0].summary, /^at least 5000 files/);
  }),
);

test(
  'an unreadable part of a watched directory is named, and the check is not green',
  inWorld((world) => {
    const repo = configured(world, '[gate "spool"]\ndirectory = scratch\nmaxFiles = 2\n');
    mkdirSync(repo.path('scratch'));
    mkdirSync(repo.path('scratch/closed'), 0);
    const withoutPrivilege =
      process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : ['env'];
    const { stdout } = repo.run(withoutPrivilege[0], [...withoutPrivilege.slice(1), CLI, 'check']);
    assert.match(stdout, /spool: unknown.*unreadable: .*scratch\/closed/);
  }),
);

test(
  'a lock is debt after 48 hours, be it a file or a directory',
  inWorld((world) => {
    const repo = configured(world, '[gate "jobs"]\nlock = scratch/*.lock\n');
    repo.write({ 'scratch/young.lock': '', 'scratch/.old.lock': '', 'scratch/dir.lock/pid': '' });
    backdate(repo.path('scratch/young.lock'), 47 * HOUR);
    for (const name of ['.old.lock', 'dir.lock']) backdate(repo.path('scratch', name), 3 * DAY);
    assert.equal(repo.findings(), { jobs: 2 });
  }),
);

test(
  'a command runs only once a person has approved its text and the files it names',
  inWorld((world) => {
    const repo = configured(world, '[gate "boxes"]\ncommand = cd tools && sh list.sh\n');
    repo.commit({ 'tools/list.sh': 'touch ../../ran; echo box-1; echo; echo box-2' });
    const assertNotRun = () => {
      const { code, stdout } = repo.gate('check');
      assert.equal([code, existsSync(world.path('ran'))], [0, false]);
      assert.match(stdout, 'git gate trust');
    };
    assertNotRun();
    assert.is(startSession(repo).inherited, '', 'approval is not for the agent to seek');
    assert.match(repo.run(CLI, ['trust'], { input: 'y\n' }).stderr, 'needs a terminal');
    trust(repo, 'n');
    assertNotRun();

    assert.match(trust(repo, 'y').stdout, /cd tools && sh list\.sh.*tools\/list\.sh/s);
    assert.equal(repo.json('check').findings[0].items, ['box-1', 'box-2']);
    world.run('rm', ['ran']);
    repo.commit({ 'tools/list.sh': 'touch ../../ran' });
    assertNotRun();
    trust(repo, 'y');
    repo.commit({ '.gitgate': '[gate "boxes"]\ncommand = cd tools &&  sh list.sh\n' });
    assertNotRun();
  }),
);

test(
  'a command that fails, floods or hangs is unknown, and leaves no process',
  inWorld(async (world) => {
    const repo = world.repo();
    const commands = { fails: 'echo broken >&2; exit 3', floods: 'yes', hangs: 'sleep 3600 & sleep 3600' };
    for (const [name, command] of Object.entries(commands)) repo.git('config', `gate.${name}.command`, command);
    repo.git('config', 'gate.hangs.timeout', '300ms');
    const causes = repo.json('check').findings.map(({ unknown, items }) => unknown && items[0]);
    assert.match(causes.join('\n'), /exited with 3\. broken\n.*printed more than 4 MB\n.*timed out/);
    await eventually(() => world.pids().length === 0);
  }),
);

test(
  "a command's processes die with a gate that is killed",
  inWorld(async (world) => {
    const repo = world.repo();
    repo.git('config', 'gate.hangs.command', 'touch ../started; sleep 3600');
    repo.git('config', 'gate.hangs.timeout', '1h');
    const gate = repo.start(CLI, ['check']);
    await eventually(() => existsSync(world.path('started')));
    gate.kill('SIGKILL');
    await eventually(() => world.pids().length === 0);
  }),
);

test.run();
