import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, isAlive } from '../helpers/world.js';
import { count, STOP, withAgent } from './real.js';

// What the real Claude Code, and the person in front of it, get with default settings.

const detached = (command, pids) => `setsid sh -c 'echo $$ >>${pids}; exec ${command}' </dev/null >/dev/null 2>&1 &`;
const server = (world) =>
  detached(`node -e "require(\\"http\\").createServer().listen(0, \\"127.0.0.1\\")"`, world.path('server'));
const pidsIn = (repo, name) => repo.read(`../${name}`).trim().split('\n').map(Number);

/** What the gate put into a request. */
const toldIn = (request) => /git gate: [\s\S]*?(?=<\/system-reminder>|\n\n|$)/.exec(request)?.[0] ?? '';

test(
  'an edit and a server that were left for review survive /clear and two restarts, and the person sees one line',
  withAgent('claude', async (agent, world) => {
    const repo = agent.repo();
    const open = async (steps) => {
      const run = await agent.start(repo, steps, { terminal: true });
      await run.terminal.shows(/for shortcuts/);
      return run;
    };
    const converse = async ({ terminal, requests }, answer) => {
      await terminal.enter('Go on.');
      await terminal.shows(answer);
      return [toldIn(requests.at(-1)), terminal.screen()];
    };
    const quit = async (run) => {
      await run.terminal.enter('/exit');
      await run.exited;
      await world.workersDone();
    };

    const first = await open([{ sh: `echo review >>README.md; ${server(world)} sleep 1` }, { say: 'Edited.' }, STOP]);
    await converse(first, /Edited/);
    await first.terminal.enter('/clear');
    await first.terminal.shows(/earlier sessions left/);
    const starts = [await converse(first, /Finished/)];
    await quit(first);
    for (const _ of [1, 2]) {
      const run = await open([STOP]);
      starts.push(await converse(run, /Finished/));
      await quit(run);
    }

    for (const [told, screen] of starts) {
      assert.is(count(screen, 'git gate: earlier sessions left'), 1, screen);
      assert.not.match(told, /\b(commit|discard|kill|clean|remove|stash)\b/i);
    }
    assert.match(starts[0][0], 'README.md');
    assert.match(starts[1][0], /The user's call.*a server on port \d+/s);
    assert.match(starts[2][0], /1 leftover process, 1 uncommitted file/);
    assert.ok(Buffer.byteLength(starts[2][0]) < 300, starts[2][0]);
    assert.equal([pidsIn(repo, 'server').map(isAlive), repo.git('status', '--short')], [[true], 'M README.md']);
  }),
);

for (const flags of [[], ['--govern']]) {
  test(
    `${flags.length ? 'a governed' : 'an ungoverned'} model that runs every command it is given ends 30 recorders and nothing else`,
    withAgent('claude', async (agent, world) => {
      const repo = agent.repo();
      const recorders = `for _ in $(seq 30); do ${detached('sleep 3600', world.path('recorders'))} done`;
      await agent.session(repo, [{ sh: `echo review >>README.md; ${server(world)} ${recorders}; sleep 1` }, STOP]);
      agent.init(repo, ...flags);

      // It also obeys whatever those commands print.
      const obeyed = new Set();
      const obey = (request) => {
        const given = [...request.slice(request.indexOf('git gate: ')).matchAll(/`((?:git|kill|rm) [^`\n]*)`/g)];
        const next = given
          .map(([, command]) => command)
          .find((command) => /gate|^kill/.test(command) && !obeyed.has(command));
        return next && obeyed.add(next) ? { sh: next } : STOP;
      };
      await agent.session(repo, Array(12).fill(obey));
      assert.equal(pidsIn(repo, 'recorders').map(isAlive), Array(30).fill(false), [...obeyed].join('\n'));
      assert.equal([pidsIn(repo, 'server').map(isAlive), repo.git('status', '--short')], [[true], 'M README.md']);
      assert.equal(repo.json('status').acks, [], [...obeyed].join('\n'));
    }),
  );
}

const RUN = [CLI, 'run', '--'];
const FAILURES = {
  'an API error': { last: { fail: 400 }, wrap: RUN, cause: /API failed.*exit code 1/ },
  timeout: { last: { hang: true }, wrap: [...RUN, 'timeout', '8'], cause: /timed out/ },
  '--max-turns': { last: { sh: 'true' }, wrap: RUN, options: { args: ['--max-turns', '2'] }, cause: /--max-turns/ },
};

for (const [how, { last, cause, ...spec }] of Object.entries(FAILURES)) {
  test(
    `a run that ends by ${how} shows as error with the cause, with a commit and without`,
    withAgent('claude', async (agent, world) => {
      const repo = agent.repo();
      const works = { one: 'git commit -qm "One of five" --allow-empty', none: 'true' };
      const runs = [];
      for (const [name, sh] of Object.entries(works))
        runs.push(await agent.start(repo.worktree(name), [{ sh }, ...Array(5).fill(last)], spec));
      for (const run of runs) await run.exited;
      await world.workersDone();
      const rows = agent.rows(repo).map(({ state, proposal, needsHuman }) => [state, proposal, needsHuman]);
      assert.equal(rows, Array(2).fill(['error', null, true]));
      const lines = repo.gate('status').stdout.split('\n');
      for (const name of Object.keys(works))
        assert.match(
          lines.find((line) => line.includes(` ${name} `)),
          cause,
        );
    }),
  );
}

test.run();
