import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import * as v from 'valibot';
import { isReady, LocalRecord } from '../../lib/store/schemas.ts';
import { Life, life } from '../helpers/lives.js';

const SEED = 20270101;
const ORDER = { open: 0, ending: 1, owing: 2, settled: 2 };
const seen = new Set();

function checkStop(model, before, [first, ...again], spent) {
  const block = first.find(({ kind }) => kind === 'block');
  const { state, declaration, governed } = model.session;
  assert.not.ok(
    again.flat().some(({ kind }) => kind === 'block'),
    'a second firing blocked',
  );
  if (before.phase.name !== 'open' || !governed) return assert.not.ok(block, 'a session that is not gated was blocked');
  if (!block) {
    assert.ok(declaration && ['awaiting', 'asking', 'parked', 'error'].includes(state), 'a turn ended undeclared');
    if (state === 'parked') assert.ok(model.hasWaker);
    return spent.clear();
  }
  const gate = block.refused ? 'commit' : 'declare';
  assert.not.ok(spent.has(gate), `the ${gate} gate blocked twice in one turn`);
  spent.add(gate);
}

function checkReady({ session: { declaration }, tree, verifies, verification }) {
  assert.equal([tree.dirty, tree.ahead > 0, declaration.commit], [[], true, `c${tree.ahead}`]);
  assert.not.ok(tree.conflicts, 'a tree that conflicts is ready');
  assert.not.ok(verifies && tree.fails, 'a tree that fails is ready');
  assert.is(declaration.verified, verifies || undefined);
  if (verifies) assert.is(verification.commit, declaration.commit, 'another tree was verified');
  seen.add(verifies ? 'verified' : 'ready');
}

function checkEnding(next, before, { state, declaration, failure, phase, governed }) {
  const hasOwnWord = before.declaration && before.state !== 'active' && before.state !== 'idle';
  const isCutShort = before.phase.name === 'open' && governed && before.activity.inTurn && !hasOwnWord;
  if (next.do === 'exit' && [1, 124].includes(next.code)) assert.equal([state, failure.exitCode], ['error', next.code]);
  if (next.do === 'end' && isCutShort && !next.byPerson) assert.is(state, 'error');
  if (next.do === 'checked' && before.state === 'error') assert.is(state, 'error', 'a failure was declared for');
  if (state === 'error') assert.ok(failure.cause && !['done', 'close'].includes(declaration?.proposal));
  if (next.do === 'checked') assert.ok(ORDER[phase.name] === 2 && !['active', 'parked'].includes(state));
}

test('over whole lives, no gate loops, no false merge is ready, and no failure passes for done', () => {
  const property = fc.property(life, ({ actions, ...traits }) => {
    const model = new Life(traits);
    const spent = new Set();
    for (const next of actions) {
      const before = model.session;
      const frozen = JSON.stringify(before);
      const effects = model.play(next);
      const { session } = model;
      assert.is(JSON.stringify(before), frozen, 'the transition changed its input');
      assert.ok(v.is(LocalRecord, session), 'the store would not read this session back');
      seen.add(`${session.phase.name} ${session.state}`);

      const isReopened = next.do === 'resume' || (next.do === 'exit' && next.code === 130);
      assert.ok(isReopened || ORDER[session.phase.name] >= ORDER[before.phase.name], 'a phase went backward');
      if (next.do === 'stop') checkStop(model, before, effects, spent);
      if (next.do === 'stop' && next.echo && spent.size > 0) model.send({ kind: 'prompt', echo: true });
      if (['prompt', 'interrupt', 'error', 'resume'].includes(next.do)) spent.clear();
      checkEnding(next, before, session);
      if (isReady(session) && session.phase.name === 'open' && session.declaration !== before.declaration)
        checkReady(model);
      if (isReady(session) && next.do === 'stop' && session.governed && session.phase.name === 'open')
        checkReady(model);
      if (next.do === 'declare' && before.phase.name !== 'open' && session.declaration?.at !== model.now)
        assert.is(JSON.stringify(session), frozen, 'a refusal changed a finished session');
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 2000 });
  for (const reached of [
    'verified',
    'ready',
    'open parked',
    'open error',
    'ending awaiting',
    'owing error',
    'settled asking',
    'settled idle',
  ])
    assert.ok(seen.has(reached), `no life reached ${reached}`);
});

test.run();
