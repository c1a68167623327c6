import fs from 'node:fs';
import { join } from 'node:path';
import git from 'isomorphic-git';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CHECKOUT, inWorld } from '../helpers/world.js';
import { governedClone, worked } from './night.js';

// A second reader: it knows docs/ledger.md and isomorphic-git, and none of the product's code.

const PAGE = fs.readFileSync(join(CHECKOUT, 'docs/ledger.md'), 'utf8');

const isCount = (value) => Number.isSafeInteger(value) && value >= 0;
const TYPES = {
  '`1`': (value) => value === 1,
  id: (value) => typeof value === 'string' && /^\w[\w.:@-]{0,127}$/.test(value),
  name: (value) => typeof value === 'string' && value.length <= 256,
  count: isCount,
  time: isCount,
  commit: (value) => /^[0-9a-f]{40}$/.test(value),
  array: Array.isArray,
};

/** Holds an object to the page's tables under these headings: no field that they lack, and none missing. */
function assertDocumented(object, ...headings) {
  const rows = headings.flatMap((heading) => [
    ...PAGE.split(`### ${heading}\n`)[1]
      .split('\n#')[0]
      .matchAll(/^\| `(\w+)(\??)` +\| (\S+) +\|/gm),
  ]);
  const undocumented = Object.keys(object).filter((field) => !rows.some(([, name]) => name === field));
  assert.equal(undocumented, []);
  for (const [, name, optional, type] of rows) {
    const fits = TYPES[type] ?? ((value) => typeof value === type);
    assert.ok(name in object ? fits(object[name]) : optional, `${headings}: ${name}`);
  }
}

async function readRecords(gitdir) {
  const records = [];
  const walk = async (oid, prefix) => {
    for (const entry of (await git.readTree({ fs, gitdir, oid })).tree) {
      if (entry.type === 'tree') {
        await walk(entry.oid, prefix + entry.path);
        continue;
      }
      const record = JSON.parse(Buffer.from((await git.readBlob({ fs, gitdir, oid: entry.oid })).blob));
      const key = await git.hashBlob({ object: `${record.kind}/${record.clone}/${record.id}` });
      assert.is(prefix + entry.path, key.oid);
      records.push(record);
    }
  };
  await walk(await git.resolveRef({ fs, gitdir, ref: 'refs/notes/gate' }), '');

  for (const record of records) {
    const own = { marker: 'Marker', session: 'Session', ack: 'Ack' }[record.kind];
    assertDocumented(record, 'Every record', own, ...(own === 'Ack' ? [] : ['Markers and sessions']));
    for (const finding of record.findings ?? []) assertDocumented(finding, 'Finding');
  }
  return records;
}

function debtIn(records) {
  const acked = records.filter(({ kind, until }) => kind === 'ack' && until > Date.now()).map(({ id }) => id);
  return records
    .filter(({ kind, retired }) => kind === 'marker' && !retired)
    .flatMap(({ findings }) => findings.filter(({ stamp }) => !acked.includes(stamp)))
    .map(({ check, count }) => [check, count]);
}

test(
  'a reader written from the page sees the debt and the claims that the board shows, and no more than the page lists',
  inWorld(async (world) => {
    const { remote, repo } = governedClone(world);
    const ready = worked(repo, 'secret-branch', 'merge', '-m', 'secret-note');
    await ready.end();
    const messy = worked(repo, 'messy', 'ask', '-m', 'Why?');
    messy.repo.write({ 'secret-file': 'x', other: 'x' });
    messy.leak();
    await messy.end();
    messy.repo.gate('ack', 'processes', '-m', 'a dev server');

    for (const detail of [false, true]) {
      repo.git('config', 'gate.detail', String(detail));
      assert.is(repo.gate('sync').code, 0);
      for (const gitdir of [remote.dir, repo.path('.git')]) {
        const records = await readRecords(gitdir);
        assert.equal(debtIn(records), [['uncommitted', 2]]);
        assert.equal(
          records.filter((record) => record.ready).map(({ id, head }) => [id, head]),
          [[ready.id, ready.head]],
        );
        const text = JSON.stringify(records);
        for (const secret of ['secret-branch', 'secret-note', 'secret-file']) assert.is(text.includes(secret), detail);
        for (const secret of [world.dir, 'sleep', 'test@example.com']) assert.not.match(text, secret);
      }
    }
    assert.match(remote.gate('status').stdout, /ready +secret-branch[^$]*Debt \(1\)\n.*\n.*2 uncommitted files\n/);
  }),
);

test.run();
