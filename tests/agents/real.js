import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { inWorld } from '../helpers/world.js';
import { agents } from './harness/index.js';

export const BLOCK = 'git gate blocked this stop';
export const DEBT = 'earlier sessions left debt';
export const STOP = { say: 'Finished.' };

const task = { description: 'Help', prompt: 'Be the helper.' };

/** What differs between the agents. Each runs in its default sandbox unless a scenario asks for `unconfined`. */
const TRAITS = {
  claude: {
    delegate: [{ tool: 'Agent', input: { ...task, subagent_type: 'general-purpose', run_in_background: false } }],
  },
  codex: {
    script: true,
    unconfined: ['--sandbox', 'danger-full-access'],
    delegate: [{ tool: 'spawn_agent', input: { message: task.prompt }, namespace: 'multi_agent_v1' }],
  },
  gemini: {
    script: true,
    delegate: [{ tool: 'invoke_agent', input: { agent_name: 'generalist', prompt: task.prompt } }],
    report: { tool: 'complete_task', input: { result: { response: 'Helped.' } } },
  },
  copilot: {
    script: true,
    delegate: [{ tool: 'task', input: { ...task, name: 'helper', agent_type: 'general-purpose', mode: 'sync' } }],
  },
  opencode: { delegate: [{ tool: 'task', input: { ...task, subagent_type: 'general' } }] },
};

/** `AGENTS=claude,codex` runs only those. */
export const NAMES = process.env.AGENTS?.split(',') ?? Object.keys(TRAITS);

export const count = (text, part) => text.split(part).length - 1;

/** A shell command that leaves a detached process behind. */
export const leakCommand = (world) =>
  `setsid sh -c 'echo $$ >${world.path('pid')}; exec sleep 3600' </dev/null >/dev/null 2>&1 & sleep 1`;
export const leakedPid = (world) => Number(readFileSync(world.path('pid'), 'utf8'));

/** An earlier session, run by hand, leaves this file. */
export function leaveFile(repo, name = 'left.txt') {
  repo.gate('start');
  repo.write({ [name]: 'draft\n' });
  repo.gate('end');
}

/** A step that runs the command which the block's own text gave. */
export const declareAsTold = (choice) => (request) => ({
  sh: `${/^\S.* declare --session [\w.:@-]+$/m.exec(request)[0]} ${choice}`,
});

/** One real agent in a test's world. */
export class RealAgent {
  constructor(name, world, runs = []) {
    Object.assign(this, TRAITS[name], { name, world, runs });
  }

  other(name) {
    return new RealAgent(name, this.world, this.runs);
  }

  init(repo, ...flags) {
    const { code, stdout, stderr } = repo.gate('init', '--agent', this.name, ...flags);
    assert.is(code, 0, stderr);
    return stdout;
  }

  /** A repository that is set up for it, on a branch of its own. */
  repo(...flags) {
    const repo = this.world.repo();
    this.init(repo, ...flags);
    repo.git('switch', '-q', '-c', 'work');
    return repo;
  }

  async start(repo, steps, { unconfined, directory = '', env, options, ...spec } = {}) {
    const run = await agents[this.name].launch({
      cwd: join(repo.dir, directory),
      home: this.world.home,
      env: { ...this.world.env, ...env },
      steps,
      options: { args: (unconfined && this.unconfined) || [], ...options },
      ...spec,
    });
    this.runs.push(run);
    return run;
  }

  /** A whole session: what it printed, the model's requests, and the `last` of them, which holds all that was said. */
  async session(repo, steps = [], spec = {}) {
    const run = await this.start(repo, steps, spec);
    const result = await run.exited;
    assert.is(result.code, 0, result.stderr);
    await this.world.workersDone();
    return { ...result, requests: run.requests, last: run.requests.at(-1) };
  }

  /** Its sessions on the board. */
  rows(repo) {
    return repo.json('status').sessions.filter(({ agent }) => agent === this.name);
  }

  /** Where its one session stands. */
  outcome(repo) {
    const rows = this.rows(repo);
    assert.is(rows.length, 1, JSON.stringify(rows));
    assert.is(repo.errors(), '');
    const [{ state, proposal, ready }] = rows;
    return { state, proposal, ready };
  }
}

/** A test body that gets the agent. Codex's sandbox leaves /tmp writable, so the world lies outside it. */
export function withAgent(name, body) {
  return inWorld(async (world) => {
    const agent = new RealAgent(name, world);
    try {
      await body(agent, world);
    } finally {
      for (const run of agent.runs) await run.cleanup();
    }
  }, process.env.AGENT_TEST_TMPDIR ?? '/var/tmp');
}
