import { chmodSync, existsSync, statSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks } from '../helpers/docs.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { findingRecord, markerRecord, sessionRecord, writeLedger } from '../helpers/team-ledger.js';
import { CLI, DAY, inWorld, later } from '../helpers/world.js';
import { call } from './library.js';
import { governedClone, HOSTILE, hints, STEERS_TERMINAL, waiting, worked } from './night.js';

const succeeds = (where, command) => {
  const { code, stdout, stderr } = where.run('sh', ['-c', command]);
  assert.is(code, 0, `${command}: ${stdout}${stderr}`);
};

test(
  'a name is a branch, a worktree or an id, means the session that waits, and is never guessed',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const worktree = repo.worktree('night-1', '-b', 'fix/login');
    await startSession(worktree).end();
    const session = startSession(worktree);
    session.declare('ask', '-m', 'Which?');
    await session.end();
    for (const name of ['fix/login', 'night-1', session.id.slice(0, 8)])
      assert.is(repo.json('show', name).id, session.id);
    assert.equal(call(repo, 'names').slice(0, 3), ['fix/login', 'night-1', session.id.slice(0, 8)]);

    writeLedger(repo, [sessionRecord({ id: 'theirs', state: 'asking', branch: 'fix/login', unpushed: true })]);
    const { code, stderr } = repo.gate('show', 'fix/login');
    assert.is(code, 1);
    const candidates = [...stderr.matchAll(/^ {2}(\S+)/gm)].map(([, name]) => repo.json('show', name).id);
    assert.equal(candidates, [session.id, 'theirs']);
    assert.equal(hints(repo.gate('status')).slice(0, 2), [
      'git gate show night-1',
      'git gate resume night-1 -m ANSWER',
    ]);
  }),
);

test(
  'the merge that is suggested works from any worktree, and the work is then listed as finished for a day',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = worked(repo, "it's$(x)", 'merge');
    const audit = startSession(repo.worktree('audit'));
    audit.declare('close', '-m', '2 advisories');
    await Promise.all([session.end(), audit.end()]);
    const work = /Commits +\w{8} Change it's\$\(x\).txt\nChanges +1 file, \+1 -0\n/;
    const shown = audit.repo.gate('show', "it's$(x)");
    assert.match(shown.stdout, work);
    succeeds(audit.repo, hints(shown)[0]);
    assert.is(repo.git('rev-parse', 'main'), session.head);

    const status = repo.gate('status');
    assert.match(status.stdout, 'Finished in the last day (2)');
    assert.match(status.stdout, /closed +audit .*"2 advisories"/);
    assert.match(status.stdout, /landed +it's/);
    succeeds(repo, hints(status)[0]);
    assert.match(repo.gate('show', "it's$(x)").stdout, work);
    assert.not.match(repo.with(later(DAY)).gate('status').stdout, 'Finished');
  }),
);

test(
  'show suggests no close that would be refused, no drop of the main worktree, and nothing that a live agent would mind',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const committed = worked(repo, 'topic', 'ask', '-m', 'Go on?');
    assert.equal(hints(repo.gate('show', 'topic')), []);
    await committed.end();
    assert.equal(hints(repo.gate('show', 'topic')), ['git gate resume topic -m ANSWER', 'git gate drop topic']);

    const inMain = startSession(repo);
    inMain.declare('ask', '-m', 'Anything else?');
    await inMain.end();
    const [resume, close, ...rest] = hints(repo.gate('show', 'main'));
    assert.equal([resume, rest], ['git gate resume main -m ANSWER', []]);
    succeeds(repo, close);
    assert.equal(waiting(repo), [committed.id]);
  }),
);

test(
  "the commands suggested for a worktree's debt and for a teammate's work as printed",
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = worked(repo, 'messy');
    session.prompt();
    session.repo.write({ 'left.txt': 'x' });
    await session.end();
    writeLedger(repo, [markerRecord({ findings: [findingRecord('--help', 1), findingRecord('my check', 2)] })]);
    const debt = hints(repo.gate('show', 'messy')).at(-1).split(' ').slice(2);
    const commands = [...hints(repo.gate(...debt)), hints(repo.gate('show', 'w1'))[0]];
    assert.is(commands.length, 3);
    for (const command of commands) succeeds(repo, command);
    assert.match(repo.gate('status').stdout, 'Acked (2)');
  }),
);

test(
  'unlanded work stays on the board after another session there and after a resume by hand, until it lands',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const [done, asked, resumed] = [
      worked(repo, 'done', 'done'),
      worked(repo, 'asked', 'ask', '-m', '?'),
      worked(repo, 'resumed', 'merge'),
    ];
    for (const session of [done, asked, resumed]) await session.end();
    repo.git('config', 'gate.govern', 'false');
    for (const { repo: worktree } of [done, asked]) await startSession(worktree).end();
    const again = startSession(resumed.repo, { id: resumed.id, source: 'resume' });
    again.prompt('What did you change?');
    again.stop();
    await again.end();
    const chat = worked(repo, 'chat');
    await chat.end();

    const branches = () => repo.json('status').sessions.flatMap(({ needsHuman, branch }) => (needsHuman ? branch : []));
    assert.equal(branches().sort(), ['asked', 'done', 'resumed']);
    const { stdout } = repo.gate('status');
    assert.match(stdout, /unlanded +asked +\+1 -0/);
    assert.match(stdout, /Not landed \(1\)\n.*\n +unlanded +chat/);
    repo.git('merge', '-q', '-m', 'Merge', 'asked', 'done', 'resumed', 'chat');
    assert.equal(branches(), []);
    assert.not.match(repo.gate('status').stdout, 'unlanded');
  }),
);

test(
  'a dropped session leaves the board with those before it, and stays in the log',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const first = worked(repo, 'topic', 'done');
    await first.end();
    const second = startSession(first.repo);
    second.declare('merge');
    await second.end();
    call(repo, 'amend', second.id, { dropped: Date.now() });
    assert.not.match(repo.gate('status').stdout, /Needs a human|Finished|Not landed/);
    assert.match(repo.gate('log').stdout, /session +ready +topic .*dropped/);
  }),
);

test(
  "a prompt, an answer and the verify command's output stay text, in a page that only its owner can read",
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = worked(repo, 'topic', 'merge');
    await session.end();
    assert.is(session.row().verified, null);
    call(repo, 'amend', session.id, {
      conversation: { prompt: `asked ${HOSTILE}`, answer: `answered ${HOSTILE}`, transcript: `/logs/${HOSTILE}` },
      verification: {
        commit: repo.git('rev-parse', 'topic'),
        command: 'npm test',
        at: 0,
        passed: true,
        output: `12 passed ${HOSTILE}`,
      },
    });
    assert.is(session.row().verified, true);
    const page = world.path('page.html');
    world.run('touch', [page]);
    chmodSync(page, 0o644);
    assert.match(repo.gate('status', '--html', page).stdout, /ready +topic .*verified/);
    assert.is(statSync(page).mode & 0o777, 0o600);
    const [shown, html] = [repo.gate('show', 'topic').stdout, repo.read('../page.html')];
    for (const text of [shown, html]) {
      for (const part of ['asked ', 'answered ', '12 passed', '/logs/']) assert.match(text, part);
      assert.not.match(text, STEERS_TERMINAL);
    }
    assert.not.match(shown, /^\s*Ignore/m);
    assert.match(html, /<details><summary>.*<blockquote>asked /s);
    assert.not.match(html, '<script');
  }),
);

test(
  'a folder of repositories is one board, with each clone once, commands that work from anywhere, and strangers untouched',
  inWorld(async (world) => {
    const [shop, api, stranger, broken] = ['shop', 'api', 'stranger', 'broken'].map((name) => world.repo(name));
    for (const repo of [shop, api]) repo.git('config', 'gate.govern', 'true');
    const ready = worked(shop, 'topic', 'merge');
    await ready.end();
    await worked(api, 'schema', 'ask', '-m', 'Drop v1?').end();

    const status = world.run(CLI, ['status', '.', 'topic']);
    assert.match(
      status.stdout,
      /^2 repositories · 2 need a human[^$]*\n +api +asking +schema .*\n +shop +ready +topic/,
    );
    assert.not(existsSync(stranger.path('.git/gate')));
    assert.is(world.run(CLI, ['status', '--short', '.']).stdout, '1 asking, 1 ready\n');
    for (const command of hints(status).filter((hint) => !hint.includes('resume'))) succeeds(world, command);
    assert.is(shop.git('rev-parse', 'main'), ready.head);

    broken.write({ '.git/config': '[' });
    const { code, stdout } = world.run(CLI, ['status', 'broken', 'api', '--json']);
    const [unread, read] = JSON.parse(stdout).repositories;
    assert.equal([code, unread.path, read.sessions.length], [1, broken.dir, 1]);
    assert.match(unread.error, 'bad config');
  }),
);

test(
  "--short is silent where nothing needs you, writes nothing where the gate is not used, and leaves out the team's",
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const short = (where) => {
      const { code, stdout, stderr } = where.run(CLI, ['status', '--short']);
      assert.equal([code, stderr], [0, '']);
      return stdout;
    };
    assert.equal([short(world), short(repo), existsSync(repo.path('.git/gate'))], ['', '', false]);
    const session = worked(repo, 'topic');
    writeLedger(repo, [sessionRecord({ state: 'asking' }), markerRecord({ findings: [findingRecord('locks', 1)] })]);
    assert.is(short(repo), '');
    session.prompt();
    session.repo.write({ 'left.txt': 'x' });
    session.declare('ask', '-m', 'Keep it?');
    await session.end();
    const line = '1 asking, debt in 1 worktree';
    assert.is(short(repo), `${line}\n`);

    const prompt = blocks('docs/board.md', 'sh').find((text) => text.includes('PS1'));
    assert.match(repo.run('bash', ['-c', `${prompt}\necho "\${PS1@P}"`]).stdout, line);
    const { statusLine } = JSON.parse(blocks('docs/board.md', 'json')[0]);
    assert.is(repo.run('sh', ['-c', statusLine.command], { input: '{}' }).stdout, `${line}\n`);
  }),
);

test(
  "the board gives an agent's own question, its wait for permission and its failure, and show has the conversation",
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const [curious, waits, failed] = ['curious', 'waits', 'failed'].map((name) => worked(repo, name));
    for (const session of [curious, waits, failed]) session.prompt('Clean up.');
    curious.tool('', { tool_name: 'AskUserQuestion', tool_input: { questions: [{ question: 'Tabs or spaces?' }] } });
    waits.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make deploy' } });
    failed.hook('StopFailure', { error: 'rate_limit' });
    await failed.end();
    const ready = new StandIn(repo.worktree('ready'));
    ready.hook('SessionStart', { source: 'startup', transcript_path: world.path('ready.jsonl') });
    ready.prompt('Retry the uploads.');
    ready.repo.commit({ 'retry.txt': 'x' });
    ready.declare('merge');
    ready.stop({ last_assistant_message: 'They retry now.' });
    await ready.end();

    const { stdout } = repo.gate('status');
    assert.match(stdout, /asking +curious .*Tabs or spaces\?/);
    assert.match(stdout, /asking +waits .*make deploy/);
    assert.match(stdout, /error +failed .*rate.limit/);
    assert.match(
      repo.gate('show', 'ready').stdout,
      /Asked +> Retry the uploads.\nAnswered +> They retry now.[^$]*ready.jsonl\n/,
    );
  }),
);

test(
  'a file that a person has since committed is no debt, and a damaged record hides no question',
  inWorld(async (world) => {
    const { repo } = governedClone(world);
    const session = worked(repo, 'topic');
    session.prompt();
    session.repo.write({ 'left.txt': 'x' });
    session.declare('ask', '-m', 'Keep it?');
    await session.end();
    assert.match(session.repo.gate('status').stdout, '1 uncommitted file');
    session.repo.commit({ 'left.txt': 'x' });
    assert.match(session.repo.gate('status').stdout, 'no debt');

    repo.gate('end');
    const emptied = repo.run('find', [
      '.git/gate',
      '-name',
      `session.${session.id}.json`,
      '-print',
      '-exec',
      'truncate',
      '-s0',
      '{}',
      '+',
    ]);
    assert.ok(emptied.stdout);
    assert.equal(waiting(repo), [session.id]);
  }),
);

test.run();
