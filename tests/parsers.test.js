import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parsePushedRefs } from '../lib/git/caller.ts';
import { repoAt } from '../lib/git/repo.ts';
import { readStatus } from '../lib/git/status.ts';
import { parseDuration, parseSize } from '../lib/host/units.ts';
import { patternFor, planExclude } from '../lib/install/agents/exclude.ts';
import { bareGateCommand } from '../lib/session/gate-command.ts';
import { requestsIn, requestText } from '../lib/session/request-line.ts';
import { checkPackLimits } from '../lib/sharing/peek/pack-limits.ts';
import { parseTarget, printable } from '../lib/sharing/peek/target.ts';
import { inWorld } from './helpers/world.js';

// The small parsers, fuzzed directly. Payloads, notes, `.gitgate` and settings files are fuzzed with their own tests.

const SEED = 41;
const textOf = (pieces, maxLength = 8) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));

function messageOf(attempt) {
  try {
    attempt();
    return '';
  } catch (error) {
    return error.message;
  }
}

test(
  'a command that is approved without a prompt runs the gate once, and nothing else',
  inWorld((world) => {
    const pieces = [
      ' ',
      'a',
      '"',
      "'",
      '\\',
      '$',
      '`',
      '(',
      ')',
      ';',
      '&',
      '|',
      '>',
      '\n',
      '#',
      'hit',
      ' 2>&1',
      '$(hit)',
    ];
    const commands = fc
      .sample(textOf(pieces, 6), { seed: SEED, numRuns: 6000 })
      .map((rest) => `git gate declare ${rest}`);
    const approved = [...new Set(commands.filter((command) => bareGateCommand(command, 's')))];
    assert.ok(approved.filter((command) => /[$;`|]/.test(command)).length >= 5, 'the sample has quoted specials');
    const shims = 'git() { echo git >&3; }; hit() { echo hit >&3; }; exec 3>&1; eval "$1"';
    for (const command of approved) {
      const { stdout, stderr } = world.run('bash', ['-c', shims, 'bash', command]);
      assert.equal([stdout, stderr], ['git\n', ''], command);
    }
  }),
);

test('a damaged request line asks for nothing, or for what some whole line could', () => {
  const session = { secret: '0123456789abcdef' };
  const line = requestText(session, { draft: { proposal: 'close' } }).split('\n')[0];
  assert.is(requestsIn(session, 'git gate declare close', line).length, 1);
  const property = fc.property(fc.nat(line.length), fc.nat(8), fc.string(), (at, cut, filler) => {
    const damaged = line.slice(0, at) + filler + line.slice(at + cut);
    for (const { secret } of requestsIn(session, 'git gate declare close', damaged)) assert.is(secret, session.secret);
    assert.equal(requestsIn({ secret: 'another' }, 'git gate declare close', damaged), []);
    assert.equal(requestsIn(session, 'cat file', damaged), []);
  });
  fc.assert(property, { seed: SEED, numRuns: 2000 });
});

test("a URL's password is never printed, and never sent to another host", () => {
  const noise = textOf(['a', ':', '/', '@', '?', '#', '%', '%40', '\\', ' ', '[', '.'], 3);
  const scheme = fc.constantFrom('https://', 'HTTP://', 'ssh://', 'git+ssh://', '');
  const property = fc.property(scheme, noise, noise, (start, before, after) => {
    const typed = `${start}user:${before}hunter2${after}@example.com/repo.git`;
    const shown = messageOf(() => assert.is(parseTarget(typed).url.host, 'example.com')) + printable(typed);
    assert.not.match(shown, /hunter2|strictly equal/, typed);
  });
  fc.assert(property, { seed: SEED, numRuns: 3000 });
});

test(
  'a damaged pack passes or is refused in words',
  inWorld((world) => {
    const repo = world.repo();
    for (const size of [50, 51, 52]) repo.commit({ 'long.txt': 'line\n'.repeat(size) });
    const pack = repo.run('git', ['pack-objects', '--all', '--stdout'], { input: '', encoding: null }).stdout;
    const response = Buffer.concat([Buffer.from(`${(pack.length + 5).toString(16).padStart(4, '0')}\x01`), pack]);
    checkPackLimits(response);
    const flips = fc.array(fc.tuple(fc.nat(response.length - 1), fc.nat(255)), { maxLength: 4 });
    const property = fc.property(flips, fc.nat(2 * response.length), (changes, length) => {
      const damaged = Buffer.from(response);
      for (const [at, byte] of changes) damaged[at] = byte;
      assert.match(
        messageOf(() => checkPackLimits(damaged.subarray(0, length))),
        /^$|^the (server|ledger)/,
      );
    });
    fc.assert(property, { seed: SEED, numRuns: 3000 });
  }),
);

test('a size or a duration is a finite number, or is refused with examples', () => {
  const typed = textOf(['0', '5', '9'.repeat(200), '.', ',', '-', ' ', 'e', 'm', 'M', 'B', 'i', 'd', 'k', 'hours'], 4);
  const property = fc.property(typed, fc.constantFrom(parseSize, parseDuration), (text, parse) => {
    assert.match(
      messageOf(() => assert.ok(Number.isFinite(parse(text)) && parse(text) >= 0)),
      /^$|^expected a .*such as/,
      text,
    );
  });
  fc.assert(property, { seed: SEED, numRuns: 5000 });
});

test("pre-push's input gives back each ref, whatever the user typed as its source", () => {
  const ref = fc.record({
    source: fc.string({ minLength: 1 }),
    commit: fc.stringMatching(/^[0-9a-f]{40}$/),
    remoteRef: fc.stringMatching(/^refs\/[!-~]{1,12}$/),
  });
  const property = fc.property(fc.array(ref), (refs) => {
    const input = refs.map(({ source, commit, remoteRef }) => `${source} ${commit} ${remoteRef} ${'0'.repeat(40)}\n`);
    const ends = (list) => list.map(({ commit, remoteRef }) => [commit, remoteRef]);
    assert.equal(ends(parsePushedRefs(input.join(''), 'main')), ends(refs));
  });
  fc.assert(property, { seed: SEED, numRuns: 500 });
});

test(
  'any file name is read from git status as it is',
  inWorld(async (world) => {
    const repo = world.repo();
    const name = textOf([' ', '\n', '\t', '"', '\\', '?', '#', '1', 'u', 'é', '😀', 'stash', '-'], 5).filter(Boolean);
    const names = [...new Set(fc.sample(name, { seed: SEED, numRuns: 300 }))];
    for (const half of [names.slice(0, 100), names.slice(100)]) {
      repo.git('add', '-A');
      repo.write(Object.fromEntries(half.map((file) => [file, 'x'])));
    }
    const { changes, stashes } = await readStatus(repoAt(repo.dir));
    assert.equal([changes.map(({ path }) => path).sort(), stashes], [names.sort(), 0]);
  }),
);

test(
  'any info/exclude takes the block and comes back byte for byte',
  inWorld((world) => {
    const repo = world.repo();
    const [clone, path] = [{ root: repo.dir, commonDir: repo.path('.git') }, repo.path('.git/info/exclude')];
    const edit = (patterns) => planExclude(clone, () => patterns).map((step) => step.apply());
    const content = textOf(['\n', '\r\n', '/a', '*.log', ' ', '\xef\xbb\xbf', '\xff', '# git gate: end', '#']);
    const property = fc.property(content, (text) => {
      writeFileSync(path, text, 'latin1');
      edit([patternFor('my hooks/[é].json')]);
      assert.is(repo.run('git', ['check-ignore', '-q', 'my hooks/[é].json']).code, 0);
      edit([]);
      assert.ok(existsSync(path));
      assert.is(readFileSync(path, 'latin1'), text);
    });
    fc.assert(property, { seed: SEED, numRuns: 200 });
  }),
);

test.run();
