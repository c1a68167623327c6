import stringWidth from 'string-width';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  ackRecord,
  FETCHED_REF,
  findingRecord,
  markerRecord,
  sessionRecord,
  writeLedger,
} from '../helpers/team-ledger.js';
import { CLI, eventually, inWorld } from '../helpers/world.js';
import { HOSTILE, STEERS_TERMINAL } from './night.js';

const asking = (fields) => sessionRecord({ state: 'asking', proposal: 'ask', ...fields });

test(
  'escapes, HTML and orders in every field of a fetched note stay text',
  inWorld((world) => {
    const repo = world.repo();
    const names = { by: HOSTILE, label: HOSTILE, signal: HOSTILE, agent: HOSTILE, branch: HOSTILE };
    const findings = [findingRecord(HOSTILE, 1, { files: [HOSTILE] }), findingRecord(`${HOSTILE}2`, 1)];
    const marker = markerRecord({ ...names, findings, notices: [{ check: HOSTILE, count: 1 }] });
    const ack = ackRecord(marker, findings[1], { ...names, reason: HOSTILE });
    writeLedger(repo, [marker, ack, asking({ ...names, note: HOSTILE.repeat(500) })]);

    const shows = ['s1', 'w1', ack.id].map((id) => ['show', id]);
    for (const args of [['status', '--html', 'page.html'], ['status', '--json'], ['log'], ...shows]) {
      const { code, stdout } = repo.gate(...args);
      assert.is(code, 0);
      assert.match(stdout, '<script>');
      assert.not.match(stdout, STEERS_TERMINAL);
      assert.not.match(stdout, /^\s*Ignore/m);
      if (!args.includes('--json') && args[0] !== 'show') assert.ok(stdout.length < 3000);
    }
    const page = repo.read('page.html');
    assert.match(page, '&lt;script&gt;');
    assert.not.match(page, /<script|<link|<img|href=|src=|url\(/);
    assert.not.match(page, STEERS_TERMINAL);
    assert.match(page, "default-src 'none'");
  }),
);

test(
  'a 50 MB note, a malformed one, an impostor and a newer format are reported, hide no other, and are not green',
  inWorld((world) => {
    const repo = world.repo();
    writeLedger(repo, [
      { key: 'session/c2/huge', text: 'x'.repeat(50 * 1024 * 1024) },
      { key: 'session/c2/cut', text: '{"v":1,"kind":' },
      { key: 'marker/c2/w9', text: JSON.stringify(markerRecord({ id: 'another' })) },
      { key: 'session/c2/next', text: '{"v":2,"kind":"session"}' },
      asking({ note: 'Still here' }),
    ]);
    const { code, stdout } = repo.gate('status', '--strict', '--html', 'page.html');
    assert.is(code, 1);
    for (const text of [stdout, repo.read('page.html')]) {
      assert.ok(text.length < 10_000);
      for (const part of [/1 note .* newer format/, /2 notes .* malformed/, /1 note .* too large/, 'Still here'])
        assert.match(text, part);
      assert.not.match(text, 'no debt');
    }
    const { id } = repo.json('status').unreadable.find(({ why }) => why === 'oversized');
    assert.match(repo.gate('show', id.slice(0, 10)).stdout, `${id} on refs/gate/remotes/origin/gate is too large`);
    repo.git('update-ref', 'refs/notes/fix', FETCHED_REF);
    repo.git('notes', '--ref=fix', 'remove', ...repo.json('status').unreadable.map((note) => note.id));
    repo.git('update-ref', FETCHED_REF, 'refs/notes/fix');
    assert.is(repo.gate('status', '--strict').code, 0);
  }),
);

test(
  'no line is wider than the terminal, wide characters line up, and the note survives',
  inWorld((world) => {
    const repo = world.repo();
    writeLedger(repo, [
      asking({
        by: '山田 テスト',
        branch: '機能/検索の改善🎉',
        note: '本番のデータを消してもいいですか'.repeat(4),
        ahead: 3,
      }),
      asking({ id: 's2', worktree: 'w2', branch: `feature/${'long-'.repeat(20)}`, note: 'Keep the old column?' }),
      markerRecord({ findings: [findingRecord('uncommitted', 12), findingRecord('capture', 9, { bytes: 2 ** 30 })] }),
    ]);
    for (const columns of [24, 40, 60, 80, 120]) {
      for (const args of [['status'], ['log'], ['show', 's1']]) {
        const { stdout } = repo.with({ COLUMNS: String(columns) }).gate(...args);
        // A command is left whole, to be copied.
        for (const line of stdout.split('\n').filter((text) => !/^ +git /.test(text)))
          assert.ok(stringWidth(line) <= columns, `${columns}: ${line}`);
        assert.is(stdout.match(/本/g).length, 4);
      }
    }
    const rows = repo.gate('status').stdout.match(/^ +asking.*claude/gm);
    assert.is(stringWidth(rows[0]), stringWidth(rows[1]));
  }),
);

test(
  'colour is off in a pipe, in CI too, and NO_COLOR beats FORCE_COLOR',
  inWorld((world) => {
    const repo = world.repo();
    writeLedger(repo, [asking()]);
    const isColoured = (env) => repo.with(env).gate('status').stdout.includes('\x1b[');
    const settings = [{ CI: 'true' }, { FORCE_COLOR: '1' }, { FORCE_COLOR: '0' }, { FORCE_COLOR: '1', NO_COLOR: '1' }];
    assert.equal(settings.map(isColoured), [false, true, false, false]);
  }),
);

test(
  '--watch follows the ledger, keeps the page fresh, and ends on a signal',
  inWorld(async (world) => {
    const repo = world.repo();
    const watcher = repo.start(CLI, ['status', '--watch', '--html', 'page.html']);
    await eventually(() => watcher.output.stdout.includes('Nothing has been recorded'));
    writeLedger(repo, [asking({ note: 'A new question' })]);
    await eventually(() => watcher.output.stdout.includes('A new question'));
    watcher.kill('SIGINT');
    assert.is((await watcher.done).code, 0);
    assert.match(repo.read('page.html'), /http-equiv="refresh"[^$]*A new question/);
  }),
);

test(
  'ids that begin alike are shown long enough for show, which never guesses',
  inWorld((world) => {
    const repo = world.repo();
    const ids = ['019a2b3c-1111-7000', '019a2b3c-1122-7000'];
    writeLedger(repo, [...ids.map((id) => asking({ id, worktree: id })), asking({ id: ids[0], clone: 'c2' })]);
    const { stdout } = repo.gate('status');
    assert.match(stdout, '019a2b3c-112 ');
    assert.is(repo.json('show', '019a2b3c-112').id, ids[1]);
    assert.match(repo.gate('show', ids[0]).stderr, /could mean any of these[^$]*session\/c2\/019a2b3c-1111-7000/);
    assert.is(repo.json('show', `session/c2/${ids[0]}`).clone, 'c2');
    for (const id of ['nothing', ''])
      assert.match(repo.gate('show', id).stderr, 'no session has the branch, worktree or id');
  }),
);

test(
  'log is newest first and filters',
  inWorld((world) => {
    const repo = world.repo();
    const at = (hours) => Date.now() - hours * 3_600_000;
    const marker = markerRecord({ at: at(3), findings: [findingRecord('locks', 1, { stamp: 'a1' })] });
    writeLedger(repo, [
      sessionRecord({ at: at(4), branch: 'topic' }),
      marker,
      ackRecord(marker, marker.findings[0], { at: at(2) }),
      markerRecord({ id: 'w2', at: at(1), retired: true }),
    ]);
    const ids = (...args) => repo.json('log', ...args).records.map(({ id }) => id);
    assert.equal(ids(), ['w2', 'a1', 'w1', 's1']);
    assert.equal(ids('--kind', 'marker', '-n', '1'), ['w2']);
    assert.equal(ids('--kind', 'worktree'), ['w2', 'w1']);
    assert.equal(ids('--branch', 'topic'), ['s1']);
    assert.equal(ids('--since', '150m'), ['w2', 'a1']);
    assert.equal(ids('--mine'), []);
    assert.match(repo.gate('log', '-n', '3').stdout, /worktree +retired[^$]*ack +acked[^$]*1 more/);
  }),
);

test(
  'bad arguments get a sentence and exit 1',
  inWorld((world) => {
    const repo = world.repo();
    for (const [args, message] of [
      [['log', '-n', 'ten'], 'whole number'],
      [['log', '--since', '3'], 'a number and a unit'],
      [['status', '--html'], 'html'],
      [['status', '--html', '.git'], 'cannot write the page'],
      [['status', '--watch', '--strict'], 'mutually exclusive'],
      [['status', '--short', '--json'], 'mutually exclusive'],
      [['status', '--strict', '--branch', ''], 'needs the name of a branch'],
      [['status', 'nowhere'], 'nowhere is not a directory'],
      [['status', world.home], 'no repository directly inside it uses git gate'],
    ]) {
      const { code, stderr } = repo.gate(...args);
      assert.is(code, 1);
      assert.match(stderr, message);
      assert.not.match(stderr, /\n\s+at /);
    }
    assert.match(world.run(CLI, ['status', '--watch']).stderr, 'not in a git repository');
  }),
);

test.run();
