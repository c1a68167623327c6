import { chmodSync, readdirSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseRecord, serializeRecord } from '../../lib/ledger/records.ts';
import { Repo } from '../helpers/repo.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { DAY, inWorld, later } from '../helpers/world.js';
import { killWriterAtEveryPoint } from './killed-writer.js';

const tip = (repo) => repo.git('rev-parse', 'refs/notes/gate');

/** A green main worktree, and debt in a linked one. */
async function withDebtAside(world) {
  const repo = world.repo();
  await startSession(repo).end();
  const green = tip(repo);
  const side = repo.worktree('side');
  const session = startSession(side);
  side.write({ 'left.txt': 'x' });
  const leaked = session.leak();
  await session.end();
  return { repo, green, leaked };
}

test(
  '64 processes writing at once keep 64 records',
  inWorld(async (world) => {
    const repo = world.repo();
    const pid = world.orphan('sleep 3600');
    const sessions = Array.from({ length: 64 }, () => new StandIn(repo, { pid }));
    await Promise.all(
      sessions.map((session) => session.shell.start(...session.hookCall('SessionStart', { source: 'startup' })).done),
    );
    const recorded = repo.notes().filter(({ kind }) => kind === 'session');
    assert.equal(recorded.map(({ id }) => id).sort(), sessions.map(({ id }) => id).sort());
    assert.is(new Set(repo.notes().map(({ clone }) => clone)).size, 1);
    assert.is(repo.errors(), '');
    repo.git('fsck', '--strict');
  }),
);

test(
  'a writer killed at any point leaves fsck clean and does not wedge the next',
  inWorld((world) => killWriterAtEveryPoint(world.repo(), 'refs/notes/gate.lock')),
);

test(
  'nothing is written without a change',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.govern', 'true');
    const session = startSession(repo);
    const before = [tip(repo), repo.git('count-objects')];
    session.prompt();
    session.tool();
    session.shell.gate('end');
    session.stop();
    assert.equal([tip(repo), repo.git('count-objects')], before);
  }),
);

test(
  'the ledger is one old commit, and needs no identity, signer or home',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.write({
      '../home/.gitconfig': '[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = sleep 3600\n',
      '.git/hooks/reference-transaction': '#!/bin/sh\nexit 1',
    });
    chmodSync(repo.path('.git/hooks/reference-transaction'), 0o755);
    for (let count = 0; count < 3; count++) await startSession(repo).end();
    assert.is(repo.notes().length, 4);
    assert.equal(repo.git('log', '--all', '--format=%s').split('\n'), ['Change README.md', 'git gate ledger']);
    assert.equal(readdirSync(world.home), ['.gitconfig']);
  }),
);

const DISTURBANCES = {
  'git gc': ({ repo }) => repo.git('gc', '-q', '--prune=now'),
  'git notes prune': ({ repo }) => repo.git('notes', '--ref=gate', 'prune'),
  'a ref rolled back': ({ repo, green }) => repo.git('update-ref', 'refs/notes/gate', green),
  'a ref deleted and collected': ({ repo }) => [
    repo.git('update-ref', '-d', 'refs/notes/gate'),
    repo.git('gc', '-q', '--prune=now'),
  ],
  'a ref that points at a work commit': ({ repo }) => repo.git('update-ref', 'refs/notes/gate', 'HEAD'),
  'the loss of the private directory': ({ repo }) => rmSync(repo.path('.git/gate'), { recursive: true }),
  'private files emptied by a power cut': ({ repo }) =>
    repo.run('find', ['.git/gate', '-type', 'f', '-exec', 'truncate', '-s0', '{}', '+']),
  'a moved clone': ({ repo }) => {
    repo.world.run('mv', ['repo', 'moved']);
    repo.dir = repo.world.path('moved');
    repo.git('worktree', 'repair');
  },
};

for (const [name, disturb] of Object.entries(DISTURBANCES)) {
  test(
    `no debt is hidden and no record lost by ${name}`,
    inWorld(async (world) => {
      const scene = await withDebtAside(world);
      const { repo, leaked } = scene;
      const keys = () => repo.notes().map(({ kind, clone, id }) => `${kind}/${clone}/${id}`);
      const before = keys();
      disturb(scene);
      assert.match(startSession(repo).inherited, new RegExp(`pid ${leaked}.*left\\.txt`, 's'));
      assert.equal(
        before.filter((key) => !keys().includes(key)),
        [],
      );
      assert.is(repo.errors(), '');
    }),
  );
}

test(
  'a green marker is not believed after the private directory is lost or the ref is rolled back',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.spool.directory', world.path('spool'));
    for (const disturb of [
      () => rmSync(repo.path('.git/gate'), { recursive: true }),
      () => repo.git('update-ref', '-d', 'refs/notes/gate'),
    ]) {
      rmSync(world.path('spool'), { recursive: true, force: true });
      repo.gate('end');
      repo.write({ '../spool/a': '' });
      disturb();
      assert.match(repo.gate('start').stdout, 'spool');
    }
  }),
);

test(
  'a copy of a clone is another clone',
  inWorld((world) => {
    const repo = world.repo();
    const session = startSession(repo);
    world.run('cp', ['-a', 'repo', 'copy']);
    const copy = new Repo(world, world.path('copy'));
    copy.write({ 'left.txt': 'x' });
    assert.match(startSession(copy).inherited, 'left.txt');
    assert.is.not(copy.marker().clone, repo.marker().clone);
    assert.equal(
      copy.notes().find(({ id }) => id === session.id),
      repo.notes().find(({ id }) => id === session.id),
    );
  }),
);

test(
  'a newer or broken note is carried along untouched, and reported',
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('end');
    const [, markerKey] = repo.git('notes', '--ref=gate', 'list').split(' ');
    const notes = { [markerKey]: '{"v":2,"kind":"marker"}', ['a'.repeat(40)]: '{"v":1,' };
    for (const [key, text] of Object.entries(notes)) repo.git('notes', '--ref=gate', 'add', '-f', '-m', text, key);
    repo.gate('start');
    repo.write({ 'left.txt': 'x' });
    repo.gate('end');
    for (const [key, text] of Object.entries(notes)) assert.is(repo.git('notes', '--ref=gate', 'show', key), text);
    assert.equal(
      repo
        .json('status')
        .unreadable.map(({ why }) => why)
        .sort(),
      ['broken', 'newer'],
    );
    assert.is(repo.marker().state, 'debt');
  }),
);

test(
  'settled records go after 30 days, and debt and an open question stay',
  inWorld(async (world) => {
    const repo = world.repo();
    const settled = startSession(repo);
    await settled.end();
    const side = repo.worktree('side');
    const asking = startSession(side);
    side.write({ 'left.txt': 'x' });
    asking.declare('ask', '-m', 'which one?');
    await asking.end();
    const ids = (days) => {
      repo.with(later(days * DAY)).gate('end');
      return repo.notes().flatMap(({ kind, id, state }) => (kind === 'session' ? id : state === 'debt' ? 'debt' : []));
    };
    assert.equal(ids(29).sort(), [settled.id, asking.id, 'debt'].sort());
    assert.equal(ids(31).sort(), [asking.id, 'debt'].sort());
    repo.git('worktree', 'remove', '--force', side.dir);
    ids(32);
    assert.equal(ids(63), []);
    assert.is(repo.notes().length, 1);
  }),
);

test(
  'names and notes enter the ledger only with gate.detail, and leave it when that is turned off',
  inWorld(async (world) => {
    const repo = world.repo().worktree('canary-branch');
    const session = startSession(repo, { env: { SECRET: 'canary-env' } });
    repo.write({ 'canary-file': 'x' });
    session.leak('sh -c "sleep 3600; :" canary-argument');
    session.declare('ask', '-m', 'canary-note');
    await session.end();
    const shared = () => [...new Set(JSON.stringify(repo.notes()).match(/canary-\w+|git-gate-test/g))].sort();
    assert.equal(shared(), []);
    for (const [detail, expected] of [
      ['true', ['canary-branch', 'canary-file', 'canary-note']],
      ['false', []],
    ]) {
      repo.git('config', 'gate.detail', detail);
      repo.gate('end');
      assert.equal(shared(), expected);
    }
  }),
);

test(
  'no note crashes the reader, and what it accepts it can write again',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'left.txt': 'x' });
    startSession(repo).shell.gate('ack', 'uncommitted', '-m', 'why');
    const samples = repo.notes();
    const mutated = fc
      .tuple(
        fc.constantFrom(...samples),
        fc.constantFrom(...new Set(samples.flatMap(Object.keys)), '__proto__'),
        fc.jsonValue(),
      )
      .map(([record, key, value]) => JSON.stringify({ ...record, [key]: value }));
    const property = fc.property(fc.oneof(mutated, fc.json(), fc.string()), (text) => {
      const record = parseRecord(text);
      if (typeof record === 'string') assert.ok(['broken', 'newer'].includes(record));
      else assert.equal(parseRecord(serializeRecord(record)), record);
    });
    fc.assert(property, { seed: 11, numRuns: 3000 });
    assert.is(parseRecord('['.repeat(100_000)), 'broken');
  }),
);

test.run();
