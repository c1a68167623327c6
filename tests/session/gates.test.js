import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { governed } from '../helpers/governed.js';
import { StandIn } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';

const SEED = 20270101;
const DECLARED = ['awaiting', 'asking', 'parked'];
const PROPOSALS = ['merge', 'done', 'close', 'ask', 'park'];

const action = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      do: fc.constant('stop'),
      firings: fc.integer({ min: 1, max: 3 }),
      flag: fc.constantFrom(true, false, undefined),
      echo: fc.boolean(),
      fails: fc.constantFrom(false, false, false, true),
    }),
  },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('declare'), proposal: fc.constantFrom(...PROPOSALS) }) },
  {
    weight: 6,
    arbitrary: fc.record({
      do: fc.constantFrom('prompt', 'tool', 'subagent', 'interrupt', 'dirty', 'commit', 'clear', 'resume'),
    }),
  },
);

/** What a person would count: the blocks of each gate since the turn began. */
class Turn {
  blocks = new Set();

  stopped(gate) {
    if (!gate) return this.blocks.clear();
    assert.not.ok(this.blocks.has(gate), `the ${gate} gate blocked twice in one turn`);
    this.blocks.add(gate);
  }
}

test('through the CLI, the gates never loop, end each turn declared and never call a false merge ready', async () => {
  const play = (actions) => async (world) => {
    let { repo, session } = governed(world, { commits: 0 });
    const truth = { dirty: false, head: undefined, declaredAt: undefined };
    let turn = new Turn();
    const lock = repo.path('.git/gate/ledger.lock');

    for (const [index, next] of actions.entries()) {
      if (next.do === 'stop') {
        if (next.fails) repo.run('mkdir', [lock]);
        const payload = { stop_hook_active: next.flag, last_assistant_message: `message ${index}` };
        const replies = await Promise.all(
          Array.from({ length: next.firings }, () => session.shell.start(...session.hookCall('Stop', payload)).done),
        );
        const [reason, ...more] = replies.filter(({ code }) => code !== 0).map(({ stderr }) => stderr);
        assert.equal(more, [], 'a second firing blocked');
        if (next.fails) {
          assert.is(reason, undefined, 'a block was given that could not be recorded');
          repo.run('rmdir', [lock]);
          continue;
        }
        turn.stopped(reason && (reason.includes('does not hold') ? 'commit' : 'declare'));
        if (reason && next.echo) session.hook('UserPromptSubmit', { prompt: reason });
        if (!reason) assert.ok(DECLARED.includes(session.row().state), 'a turn ended undeclared');
        truth.declaredAt = truth.head;
      } else if (next.do === 'declare') {
        session.declare(next.proposal, '-m', 'note');
        truth.declaredAt = truth.head;
      } else if (next.do === 'clear' || next.do === 'resume') {
        session.hook('SessionEnd', { reason: next.do });
        await world.workersDone();
        session = new StandIn(repo, next.do === 'clear' ? { pid: session.pid } : { id: session.id });
        session.start(next.do);
        turn = new Turn();
      } else if (next.do === 'prompt' || next.do === 'interrupt') {
        if (next.do === 'prompt') session.prompt();
        else session.hook('Interrupt');
        turn = new Turn();
      } else if (next.do === 'dirty' || next.do === 'commit') {
        session.tool();
        repo.write({ 'work.txt': String(index) });
        session.hook('PostToolUse', { tool_name: 'Bash' });
        truth.dirty = next.do === 'dirty';
        if (!truth.dirty) truth.head = repo.commit({ 'work.txt': String(index) });
      } else session.tool('ls', next.do === 'subagent' ? { agent_id: 'a1' } : {});

      if (['declare', 'dirty', 'commit'].includes(next.do) && session.row().ready) {
        assert.ok(!truth.dirty && truth.head && truth.head === truth.declaredAt, 'a false ready');
      }
    }
  };
  const sequences = fc.array(action, { minLength: 25, maxLength: 25 });
  await fc.assert(
    fc.asyncProperty(sequences, (actions) => inWorld(play(actions))()),
    { seed: SEED, numRuns: 4, endOnFailure: true },
  );
});

test.run();
