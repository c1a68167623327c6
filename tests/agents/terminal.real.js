import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, eventually } from '../helpers/world.js';
import {
  BLOCK,
  count,
  DEBT,
  declareAsTold,
  leakCommand,
  leakedPid,
  leaveFile,
  NAMES,
  STOP,
  withAgent,
} from './real.js';

// The agents' terminal interfaces, where a session has many turns and a person ends it.

/** What each shows when it is `ready` for a prompt and when it was `interrupted`, and its commands. */
const SCREENS = {
  claude: {
    ready: /for shortcuts/,
    interrupted: /Interrupted/,
    clear: '/clear',
    quit: '/exit',
    reportsInterrupt: true,
  },
  codex: {
    ready: /scripted default/,
    interrupted: /interrupted/,
    clear: '/clear',
    quit: '/quit',
    reportsInterrupt: true,
  },
  gemini: { ready: /Type your message/, interrupted: /cancelled/, clear: '/clear', quit: '/quit' },
  copilot: { ready: /built-in catalog/, interrupt: ['C-c'], interrupted: /cancelled/i, clear: '/clear', quit: '/exit' },
  opencode: {
    ready: /Ask anything/,
    interrupt: ['Escape', 'Escape'],
    interrupted: /interrupted/,
    clear: '/new',
    quit: '/exit',
    reportsInterrupt: true,
  },
};

const RUN = { wrap: [CLI, 'run', '--'] };
const states = (agent, repo) => agent.rows(repo).map(({ state, proposal }) => `${state} ${proposal}`);

async function open(agent, repo, steps, spec) {
  const run = await agent.start(repo, steps, { terminal: true, ...spec });
  await run.terminal.shows(SCREENS[agent.name].ready);
  return run;
}

/** Types a prompt, and waits for the model's last words in that turn. */
async function converse({ terminal }, prompt, lastWords) {
  await terminal.enter(prompt);
  await terminal.shows(lastWords);
}

const SCENARIOS = {
  async 'debt is told once, and each undeclared turn is blocked once'(agent) {
    const repo = agent.repo('--govern');
    leaveFile(repo);
    const ask = { sh: 'git gate declare ask -m "Which one?"' };
    const run = await open(agent, repo, [
      ...[{ sh: 'rm left.txt' }, STOP, declareAsTold('close'), { say: 'First answer.' }],
      ...[STOP, ask, { say: 'Second answer.' }],
    ]);
    await converse(run, 'Begin now.', /First answer/);
    assert.equal(states(agent, repo), ['awaiting close']);
    await converse(run, 'Go on.', /Second answer/);
    assert.equal(states(agent, repo), ['asking ask']);
    assert.is(run.requests.length, 7);
    assert.equal([count(run.requests[0], DEBT), count(run.requests[6], DEBT)], [1, 1]);
    assert.match(run.requests[5].slice(run.requests[5].lastIndexOf('Go on.')), BLOCK);
    assert.is(repo.errors(), '');
  },

  async 'a run governs across a cleared context, and reports a process from before it'(agent, world) {
    const repo = agent.repo();
    const run = await open(
      agent,
      repo,
      [
        ...[{ sh: leakCommand(world) }, STOP, declareAsTold('close'), { say: 'First answer.' }],
        ...[STOP, declareAsTold('close'), { say: 'Second answer.' }],
      ],
      { ...RUN, unconfined: true },
    );
    await converse(run, 'Begin now.', /First answer/);
    await run.terminal.enter(SCREENS[agent.name].clear);
    await eventually(() => !/First answer/.test(run.terminal.screen()));
    await converse(run, 'Go on.', /Second answer/);
    assert.not.match(run.requests[4], 'Begin now.');
    assert.not.match(run.requests[4], DEBT);
    await run.terminal.enter(SCREENS[agent.name].quit);
    await run.exited;
    await world.workersDone();
    assert.equal(
      agent.rows(repo).filter(({ liveness }) => liveness !== 'gone'),
      [],
    );
    assert.equal(
      repo.marker().findings.map(({ check }) => check),
      ['processes'],
    );
    assert.match(repo.gate('check').stdout, `pid ${leakedPid(world)}`);
    assert.is(repo.errors(), '');
  },

  async 'an interrupt is not blocked'(agent) {
    const repo = agent.repo('--govern');
    const steps = [{ sh: 'true' }, { hang: true }, { sh: 'git gate declare close' }, { say: 'An answer.' }];
    const run = await open(agent, repo, steps);
    await run.terminal.enter('Begin now.');
    await run.waitForRequests(2);
    for (const key of SCREENS[agent.name].interrupt ?? ['Escape']) await run.terminal.press(key);
    await run.terminal.shows(SCREENS[agent.name].interrupted);
    if (SCREENS[agent.name].reportsInterrupt) await eventually(() => states(agent, repo)[0] === 'idle null');
    await converse(run, 'Go on.', /An answer/);
    assert.not.match(run.requests.at(-1), BLOCK);
    assert.equal(states(agent, repo), ['awaiting close']);
  },

  async 'a terminal that is closed in the middle of a turn leaves its debt to the next session'(agent, world) {
    const repo = agent.repo();
    repo.gate('end');
    const run = await open(agent, repo, [{ sh: 'echo draft >left.txt' }, { hang: true }], RUN);
    await run.terminal.enter('Begin now.');
    await run.waitForRequests(2);
    run.terminal.close();
    await eventually(() => agent.rows(repo).every(({ liveness }) => liveness === 'gone'));
    await world.workersDone();
    assert.match(states(agent, repo).join(), /^(error null|asking ask)$/);
    assert.match((await agent.session(repo)).requests[0], /uncommitted file.*left\.txt/);
  },
};

for (const name of NAMES) {
  for (const [title, body] of Object.entries(SCENARIOS)) {
    if (title.includes(process.env.SCENARIO ?? '')) test(`${name} in a terminal: ${title}`, withAgent(name, body));
  }
}

test.run();
