import { writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { governed } from '../helpers/governed.js';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';

const PROMPT = 'private prompt';

/** A `claude` that prints where and how it was started, fires the hooks of one turn, and declares. */
function withClaude(world) {
  const hook = (event, fields) =>
    `echo '${JSON.stringify({ session_id: 'talk', hook_event_name: event, ...fields })}' | git-gate hook claude ${event} >/dev/null`;
  const script = [
    '#!/bin/sh\nexport CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=talk\nprintf "[%s]" "$PWD" "$@"',
    hook('SessionStart', { source: 'startup' }),
    hook('UserPromptSubmit', { prompt: PROMPT }),
    'git gate declare ask -m "Which colour?" >/dev/null',
    hook('Stop', { last_assistant_message: 'private answer' }),
    hook('SessionEnd', { reason: 'other' }),
  ];
  writeFileSync(world.path('bin/claude'), script.join('\n'), { mode: 0o755 });
  const repo = world.repo();
  repo.git('config', 'gate.detail', 'true');
  repo.gate('run', '--worktree', 'paint', '--', 'claude', '--model', 'private-flag', '-p', PROMPT);
  return repo;
}

test(
  'resume keeps the flags, leaves out the old prompt and passes the answer as text, again and again',
  inWorld((world) => {
    const repo = withClaude(world);
    const start = `[${world.path('repo.worktrees/paint')}][--model][private-flag][-p][--resume][talk][--]`;
    for (const answer of ['--blue $(id)', '007'])
      assert.is(repo.gate('resume', 'paint', '-m', answer).stdout, `${start}[${answer}]`);
    assert.match(repo.gate('resume', 'paint').stderr, 'Add -m ANSWER');
    assert.equal(
      repo.json('status').sessions.map((row) => [row.id, row.governed]),
      [['talk', true]],
    );
  }),
);

test(
  'the prompt, the answer and the flags are in no git object, and only their owner can read them',
  inWorld((world) => {
    const repo = withClaude(world);
    assert.match(repo.gate('show', 'paint').stdout, /private prompt.*private answer/s);
    const objects = repo.run('git', ['cat-file', '--batch-all-objects', '--batch']).stdout;
    assert.match(objects, 'Which colour?');
    assert.not.match(objects, 'private');
    const holders = (test) =>
      repo.run('sh', ['-c', `find .git ${test} -type f -exec grep -l 'private[ -][paf]' {} +`]).stdout;
    assert.ok(holders(''));
    assert.is(holders('! -perm /077 -prune -o'), '');
  }),
);

test(
  'where nothing can be reopened, resume says what to run instead',
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('run', '--worktree', 'script', '--', 'sh', '-c', 'echo ran in $PWD; exit 1');
    const { code, stderr } = repo.gate('resume', 'script');
    assert.is(code, 1);
    assert.is(
      world.run('sh', ['-c', stderr.trim().split('\n').at(-1)]).stdout,
      `ran in ${world.path('repo.worktrees/script')}\n`,
    );

    startSession(repo.worktree('busy'));
    assert.match(repo.gate('resume', 'busy').stderr, 'still open');
  }),
);

test(
  'show, resume and drop complete the names on the board',
  inWorld((world) => {
    const repo = withClaude(world);
    for (const command of ['show', 'resume', 'drop'])
      assert.is(repo.gate('--get-yargs-completions', 'git-gate', command, 'pa').stdout, 'paint\n');
    assert.match(repo.gate('--get-yargs-completions', 'git-gate', 'drop', '--y').stdout, '--yes');
  }),
);

test(
  'a resumed session is told to go on with the file that it left, and not to clear it',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    session.prompt();
    session.call(() => repo.write({ 'half.txt': 'x' }));
    await session.end();
    const { inherited } = startSession(repo, { id: session.id, source: 'resume' });
    assert.match(inherited, /You left this.*half\.txt/s);
    assert.not.match(inherited, /clear/i);
  }),
);

test.run();
