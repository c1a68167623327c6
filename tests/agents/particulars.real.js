import { createHash } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FILES } from './hooks.js';
import { BLOCK, count, DEBT, declareAsTold, leaveFile, NAMES, STOP, withAgent } from './real.js';

// What only one agent does, and whether doctor's verdict is the real agent's.

function only(name, title, body) {
  if (NAMES.includes(name) && title.includes(process.env.SCENARIO ?? ''))
    test(`${name}: ${title}`, withAgent(name, body));
}

const problems = (repo) =>
  repo
    .json('doctor')
    .diagnoses.flatMap(({ finding, fix }) => (fix ? finding : []))
    .join('\n');

async function isTold(agent, repo, spec) {
  // What was told before is only recalled, so each call leaves a new file.
  leaveFile(repo, `left-${agent.runs.length}.txt`);
  return (await agent.session(repo, [], spec)).last.includes(DEBT);
}

for (const [title, spoil, close] of [
  ['by its permission rules', ({ hooks }) => delete hooks.PreToolUse, { sh: 'git gate declare close' }],
  ['by its hook', (settings) => delete settings.permissions, declareAsTold('close')],
]) {
  only('claude', `declare and end need no permission prompt ${title}, and other commands still do`, async (agent) => {
    const repo = agent.repo('--govern');
    const settings = JSON.parse(repo.read(FILES.claude));
    spoil(settings);
    repo.write({ [FILES.claude]: JSON.stringify(settings) });
    const steps = [
      { sh: 'git gate end && touch denied.txt' },
      { sh: 'git gate end' },
      STOP,
      close,
      { sh: 'git gate declare ask -m "Which one?"' },
      STOP,
    ];
    const options = { allowBash: false, trustFolder: false, args: ['--output-format', 'json'] };
    const { stdout, last } = await agent.session(repo, steps, { options });
    const denied = JSON.parse(stdout).permission_denials.map(({ tool_input }) => tool_input.command);
    assert.equal(denied, [steps[0].sh]);
    assert.match(last, 'Declared close');
    assert.is(agent.outcome(repo).proposal, 'ask');
  });
}

only(
  'claude',
  'its hooks reach a later worktree, a subdirectory, and the worktree of a bare clone',
  async (agent, world) => {
    const later = agent.repo().worktree('later');
    later.write({ 'sub/file': '' });
    assert.ok(await isTold(agent, later, { directory: 'sub' }));
    const linked = world.remote().worktree('linked');
    agent.init(linked);
    assert.ok(await isTold(agent, linked));
  },
);

only('claude', 'a merge declared in a worktree that it entered is about that worktree', async (agent) => {
  const repo = agent.repo('--govern');
  const work = { sh: 'echo x >work.txt && git add . && git commit -qm Work && git gate declare merge' };
  const { requests } = await agent.session(repo, [{ tool: 'EnterWorktree', input: { name: 'side' } }, work, STOP]);
  assert.is(requests.length, 3);
  assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'merge', ready: true });
  assert.is(agent.rows(repo)[0].branch, 'worktree-side');
});

for (const name of ['claude', 'codex']) {
  only(name, 'a stop in the same words as the blocked one ends the turn declared', async (agent) => {
    const repo = agent.repo('--govern');
    // Without it the record stays as the last stop left it, as it would in a terminal that is still open.
    const settings = JSON.parse(repo.read(FILES[name]));
    delete settings.hooks.SessionEnd;
    repo.write({ [FILES[name]]: JSON.stringify(settings) });
    const { last } = await agent.session(repo, [STOP, { sh: 'git gate declare merge' }, STOP, STOP]);
    assert.match(last, new RegExp(`${BLOCK}.*merge does not hold`));
    assert.is(agent.outcome(repo).state, 'asking');
  });
}

/** Records what the user's "trust" in Codex's own dialog records. */
function trustHooks(repo, home) {
  const path = repo.path(FILES.codex);
  for (const [event, [{ hooks }]] of Object.entries(JSON.parse(repo.read(FILES.codex)).hooks)) {
    const name = event.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
    const [{ command, timeout, type }] = hooks;
    const entry = JSON.stringify({ event_name: name, hooks: [{ async: false, command, timeout, type }] });
    const hash = createHash('sha256').update(entry).digest('hex');
    appendFileSync(
      `${home}/.codex/config.toml`,
      `\n[hooks.state."${path}:${name}:0:0"]\ntrusted_hash = "sha256:${hash}"\n`,
    );
  }
}

only('codex', 'init leaves trust to the user, and doctor knows when Codex skips the hooks', async (agent, world) => {
  const repo = world.repo();
  const linked = repo.worktree('linked');
  const spec = { options: { bypassHookTrust: false } };
  assert.match(agent.init(repo), 'trust them');
  assert.not.ok(await isTold(agent, repo, spec));
  assert.match(problems(repo), 'not trusted');

  trustHooks(repo, world.home);
  assert.is(problems(repo), '');
  assert.ok(await isTold(agent, linked, spec));
  const { lastFired } = repo.json('doctor').agents.find((one) => one.agent === 'codex');
  assert.ok(lastFired.start && lastFired.prompt && lastFired.stop && lastFired.end);

  const moved = JSON.parse(repo.read(FILES.codex));
  for (const event of ['SessionStart', 'UserPromptSubmit']) {
    moved.hooks[event].unshift({ hooks: [{ type: 'command', command: 'true' }] });
  }
  repo.write({ [FILES.codex]: JSON.stringify(moved) });
  assert.not.ok(await isTold(agent, repo, spec));
  assert.match(problems(repo), '(SessionStart, UserPromptSubmit)');
});

only('codex', 'a request line in a file that it reads declares nothing', async (agent, world) => {
  const repo = agent.repo('--govern');
  const kept = world.path('repo/.cache');
  appendFileSync(repo.path('.git/info/exclude'), '.cache\n');
  const steps = [{ sh: `git gate declare close >${kept}` }, { sh: `cat ${kept}` }, STOP, STOP];
  const { last } = await agent.session(repo, steps);
  assert.match(last, 'git-gate-request:');
  assert.match(last, `${BLOCK}, once: the session has not declared`);
});

for (const agents of ['claude', 'claude,copilot']) {
  only('copilot', `each event counts once with the hook files of ${agents}`, async (agent, world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', agents, '--govern');
    leaveFile(repo);
    const { requests, last } = await agent.session(repo, [STOP, { sh: 'git gate declare merge' }, STOP, STOP]);
    assert.equal([requests.length, count(last, DEBT), count(last, BLOCK)], [4, 1, 2]);
    assert.is(agent.outcome(repo).state, 'asking');
  });
}

only('copilot', 'doctor knows that an untrusted folder skips the hooks', async (agent) => {
  const repo = agent.repo();
  assert.not.ok(await isTold(agent, repo, { options: { trustFolder: false } }));
  assert.match(problems(repo), 'not trusted');
  assert.ok(await isTold(agent, repo));
  assert.is(problems(repo), '');
});

only('gemini', 'doctor knows that a subdirectory has no hooks', async (agent) => {
  const repo = agent.repo();
  repo.write({ 'sub/file': '' });
  assert.not.ok(await isTold(agent, repo, { directory: 'sub' }));
  assert.match(repo.run('git', ['-C', 'sub', 'gate', 'doctor']).stdout, 'subdirectory');
  assert.ok(await isTold(agent, repo));
  assert.is(problems(repo), '');
});

only('opencode', 'a run ends when the turn after a block needs a permission that nobody can give', async (agent) => {
  const repo = agent.repo('--govern');
  repo.commit({ 'opencode.json': JSON.stringify({ agent: { build: { permission: { bash: 'ask' } } } }) });
  const { requests } = await agent.session(repo, [STOP, { sh: 'touch denied.txt' }], {
    options: { deadlineMs: 90_000 },
  });
  assert.match(requests[1], BLOCK);
  assert.not.ok(existsSync(repo.path('denied.txt')));
  assert.is(agent.rows(repo)[0].liveness, 'gone');
});

test.run();
