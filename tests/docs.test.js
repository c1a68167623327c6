import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CHECK_KEYS, GATE_KEYS } from '../lib/config/keys.ts';
import { blocks, PAGES, readPage } from './helpers/docs.js';
import { startSession } from './helpers/stand-in.js';
import { CHECKOUT, CLI, inWorld } from './helpers/world.js';

test(
  "the README's tour prints what the README shows, and ends clean",
  inWorld((world) => {
    const { code, stdout, stderr } = world.run('bash', ['-ec', `set -m\n${blocks('README.md', 'sh')[1]}`], {
      env: { TMPDIR: world.dir },
    });
    assert.is(code, 0, stderr);
    const withoutNumbers = (text) => text.replace(/[\d.]+( [KM]B)?/g, '');
    assert.match(withoutNumbers(stdout), withoutNumbers(blocks('README.md', 'text')[0]));
    assert.equal(world.pids(), []);
  }),
);

test(
  'every settings example is valid, and defines the checks that it names',
  inWorld((world) => {
    const repo = world.repo();
    const examples = PAGES.flatMap((page) => blocks(page, 'ini'));
    assert.ok(examples.length >= 3);
    for (const example of examples) {
      repo.commit({ '.gitgate': example });
      assert.is(repo.findings().config, undefined, example);
      const added = [...example.matchAll(/^\[gate "(?!worktrees)/gm)].length;
      assert.match(repo.gate('doctor').stdout, `${10 + added} checks`);
    }
  }),
);

test(
  "the CI recipe fails on a teammate's debt and passes once it is cleared",
  inWorld(async (world) => {
    const remote = world.remote();
    const teammate = world.clone(remote, 'teammate');
    const recipe = blocks('docs/board.md', 'sh').find((text) => text.endsWith('--strict\n'));
    const session = startSession(teammate);
    teammate.write({ 'left.txt': 'x' });
    await session.end();
    teammate.gate('sync');
    const job = world.clone(remote, 'job');
    assert.is(job.run('sh', ['-ec', recipe]).code, 1);
    teammate.commit({ 'left.txt': 'x' });
    teammate.gate('end');
    teammate.gate('sync');
    assert.is(job.run('sh', ['-ec', recipe]).code, 0);
  }),
);

test(
  'the page of commands lists each command, with all of its flags and no others',
  inWorld((world) => {
    const help = (...args) => world.run(CLI, ['help', ...args]).stdout;
    const page = readPage('docs/commands.md');
    // The page gives --json a section of its own.
    const flagsIn = (text) =>
      [...new Set(text.match(/--[\w-]+/g))].filter((flag) => !/^--(json|help|version)$/.test(flag));
    for (const [, name] of help().matchAll(/^ {2}git gate (\w+)/gm)) {
      const usage = new RegExp(`^- \`${name}\\b([^\`]*)\``, 'm').exec(page);
      assert.ok(usage, name);
      const options = [...help(name).matchAll(/^ +(?:(-\w), )?(--[\w-]+)/gm)];
      const spelt = usage[1].replace(/(?<![\w-])-\w\b/g, (short) => options.find((row) => row[1] === short)?.[2] ?? '');
      assert.equal(flagsIn(spelt).sort(), flagsIn(options.map((row) => row[2]).join(' ')).sort(), name);
    }
  }),
);

test('the page of settings names every key', () => {
  const page = readPage('docs/checks.md');
  for (const key of Object.keys(GATE_KEYS)) assert.match(page, `\`gate.${key}\``);
  for (const key of Object.keys(CHECK_KEYS)) assert.match(page, `\`${key}\``);
});

test('every link leads to a page and a heading that exist', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  for (const page of PAGES) {
    for (const [, path, anchor] of readPage(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(CHECKOUT, target)), `${page} links to ${target}`);
      const anchors = anchor && [...readPage(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
      assert.ok(!anchor || anchors.includes(anchor), `${page} links to ${target}#${anchor}`);
    }
  }
});

test.run();
