import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { COMMANDS } from '../cli/commands/list.ts';
import { nameOf } from '../cli/help.ts';
import { parseFully } from '../cli/parse-fully.ts';
import { parsePlain } from '../cli/parse-plain.ts';

const FLAGS = [
  '--json',
  '--short',
  '--strict',
  '--watch',
  '--yes',
  '-y',
  '-m',
  '--message',
  '--session',
  '--pid',
  '-C',
];
const MORE_FLAGS = ['--branch', '--html', '--all', '--to', '--no-json', '--agent', '--kind', '--worktree', '--marker'];
const WORDS = [
  'merge',
  'ask',
  'a b',
  '007',
  '1e3',
  '',
  '"quoted"',
  'true',
  '--',
  '-',
  '-5',
  '--json=false',
  'x.y',
  'bash',
];

test('a command line that is read without yargs means what it does to yargs', async () => {
  const line = fc.array(fc.constantFrom(...FLAGS, ...MORE_FLAGS, ...WORDS, ...WORDS), { minLength: 1, maxLength: 4 });
  const lines = [
    ['ask', '-m', 'Which?', '--session', 's'],
    ['--short'],
    ['merge'],
    ['007'],
    ...fc.sample(line, { seed: 20270101, numRuns: 600 }),
  ];
  const read = new Set();
  for (const command of COMMANDS) {
    for (const words of lines) {
      const { _, $0, ...plain } = parsePlain(COMMANDS, [nameOf(command), ...words])?.args ?? {};
      if (!$0) continue;
      const typed = [nameOf(command), ...words];
      const { args } = await parseFully(typed).catch((error) => assert.unreachable(`${typed}: ${error.message}`));
      const isSet = ([key, value]) => /^[a-z]{2,}$|^C$/.test(key) && value !== undefined && value.length !== 0;
      assert.equal(Object.entries(plain).filter(isSet).sort(), Object.entries(args).filter(isSet).sort(), `${typed}`);
      read.add(typed.join(' '));
    }
  }
  for (const common of ['status --short', 'declare merge', 'declare ask -m Which? --session s', 'show 007'])
    assert.ok(read.has(common), common);
});

test.run();
