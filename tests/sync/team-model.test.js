import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { gateOk, member, openWork, push, sharing, work } from './team.js';

// Clones take random steps. Only what the steps did goes into the model, which then says what each board must show.
// For a longer run: TEAM_STEPS=400 TEAM_SEED=7 npm test -- team-model

const STEPS = Number(process.env.TEAM_STEPS ?? 14);
const SEED = Number(process.env.TEAM_SEED ?? 3);

/** The ways for a session to finish, and the word that the board then has for it. */
const FINISHES = [
  { word: 'ready', play: (session) => [session.declare('merge'), session.stop()] },
  { word: 'done', play: (session) => [session.stop(), session.stop()] },
  { word: 'asking', play: (session) => [session.declare('ask', '-m', 'Which one?'), session.stop()] },
  { word: 'asking', debt: true, play: (session) => [session.declare('ask', '-m', 'Keep it?'), session.stop()] },
  { word: 'error', debt: true, play: () => {} },
];

class Team {
  /** One for each session. `shown` is whether its clone has pushed or synced since it started. */
  works = [];
  made = 0;
  compared = 0;

  constructor(world) {
    const { remote } = sharing(world);
    Object.assign(this, { world, remote, maintainer: world.clone(remote, 'maintainer') });
    this.clones = [0, 1, 2].map(() => this.newClone());
  }

  newClone() {
    const clone = member(this.world, this.remote, `clone-${this.made}`);
    clone.git('config', 'gate.govern', 'true');
    clone.detail = this.made++ % 3 === 1;
    clone.git('config', 'gate.detail', String(clone.detail));
    return clone;
  }

  published(clone) {
    for (const one of this.works) if (one.clone === clone) one.shown = true;
  }

  expected(viewer) {
    const theirs = this.works.filter(({ clone, shown, dropped }) => clone !== viewer && shown && !dropped);
    return theirs
      .flatMap(({ clone, branch, pushed, word, gone, debt }) => {
        const name = pushed || clone.detail ? branch : null;
        return [...(gone ? [] : [`${word} ${name}`]), ...(debt ? [`debt ${name}`] : [])];
      })
      .sort();
  }

  compare(viewer, update, history) {
    const expected = this.expected(viewer);
    assert.equal(openWork(viewer, update), expected, `${viewer.dir} after ${history.join(', ')}, ${update}`);
    if (update === 'sync') this.published(viewer);
    this.compared += expected.length;
    assert.is(viewer.errors(), '');
  }
}

const isLive = (team, { clone, dropped }) => team.clones.includes(clone) && !dropped;
const isOnRemote = ({ pushed, gone }) => pushed && !gone;

async function start(team, clone, pushed) {
  const branch = `topic-${team.works.length}`;
  const worktree = clone.worktree(branch, '--detach');
  const session = pushed ? await work(worktree, branch) : startSession(worktree);
  if (!pushed) {
    session.prompt();
    session.call(() => [worktree.git('switch', '-qc', branch), worktree.commit({ [`${branch}.txt`]: 'x' })]);
  }
  team.works.push({ clone, branch, session, pushed, word: 'active', open: true });
  if (pushed) team.published(clone);
}

async function commitAndPush(team, one) {
  one.session.repo.commit({ [`more-${team.made++}.txt`]: 'x' });
  await push(one.session.repo, 'origin', one.branch);
  one.pushed = true;
  team.published(one.clone);
}

/** Each step is for one of the things that `among` lists, and is skipped if there is none. */
const ACTIONS = {
  start: { weight: 4, among: (team) => team.clones, run: (team, clone, roll) => start(team, clone, roll % 4 > 0) },
  finish: {
    weight: 5,
    among: (team) => team.works.filter((one) => one.open && isLive(team, one)),
    async run(_, one, roll) {
      // Debt goes out with any publish of its clone, which the model does not follow for a session that is not shown.
      const finishes = FINISHES.filter(({ debt }) => one.shown || !debt);
      const { word, debt, play } = finishes[roll % finishes.length];
      if (debt) one.session.call(() => one.session.repo.write({ 'left.txt': 'x' }));
      play(one.session);
      await one.session.end();
      Object.assign(one, { word, debt, open: false });
    },
  },
  'push more': {
    weight: 2,
    among: (team) => team.works.filter((one) => isLive(team, one) && !one.gone && (one.open || one.word === 'ready')),
    async run(team, one) {
      await commitAndPush(team, one);
      if (!one.open) one.word = 'lapsed';
    },
  },
  squash: {
    weight: 2,
    among: (team) => team.works.filter((one) => isOnRemote(one) && !one.open),
    run({ maintainer }, one) {
      maintainer.git('fetch', '-q');
      maintainer.git('merge', '--squash', `origin/${one.branch}`);
      maintainer.git('commit', '-qm', `Squash ${one.branch}`);
      maintainer.git('push', '-q', 'origin', 'main', `:${one.branch}`);
      one.gone = true;
    },
  },
  'delete branch': {
    weight: 1,
    among: (team) => team.works.filter(isOnRemote),
    run({ remote }, one) {
      remote.git('branch', '-D', one.branch);
      one.gone = true;
    },
  },
  'drop own': {
    weight: 1,
    among: (team) => team.works.filter((one) => isLive(team, one) && !one.open && !one.gone),
    run(_, one) {
      gateOk(one.clone, 'drop', one.branch, '--yes');
      one.dropped = true;
    },
  },
  'drop theirs': {
    weight: 1,
    among: (team) =>
      team.works.filter(
        (one) => one.pushed && !one.dropped && (one.debt || !one.gone) && !(one.open && isLive(team, one)),
      ),
    run(team, one, roll) {
      const others = team.clones.filter((clone) => clone !== one.clone);
      const dropper = others[roll % others.length];
      dropper.git('fetch', '-q');
      gateOk(dropper, 'drop', one.branch, '--yes');
      one.dropped = true;
    },
  },
  'delete clone': {
    weight: 1,
    among: (team) => team.clones,
    run(team, clone) {
      rmSync(clone.dir, { recursive: true });
      team.clones[team.clones.indexOf(clone)] = team.newClone();
    },
  },
};

test(
  "after every sync and fetch, a teammate's board shows what happened",
  inWorld(async (world) => {
    const team = new Team(world);
    const names = Object.entries(ACTIONS).flatMap(([name, { weight }]) => Array(weight).fill(name));
    const die = fc.noBias(fc.nat(9999));
    const rolls = fc.sample(fc.tuple(die, die, die, die), { seed: SEED, numRuns: STEPS });
    const history = [];
    for (const [kind, target, roll, look] of rolls) {
      const possible = names.filter((name) => ACTIONS[name].among(team).length > 0);
      const name = possible[kind % possible.length];
      const among = ACTIONS[name].among(team);
      const chosen = among[target % among.length];
      history.push(`${name} ${chosen.branch ?? chosen.dir.split('/').at(-1)}`);
      await ACTIONS[name].run(team, chosen, roll);
      await world.workersDone();
      team.compare(team.clones[look % 3], look % 2 ? 'sync' : 'fetch', history);
    }
    for (const clone of team.clones) team.compare(clone, 'sync', history);
    assert.ok(team.compared > STEPS / 2, 'the boards were mostly empty');
    if (process.env.TEAM_STEPS) console.log(`${team.works.length} sessions, ${team.compared} rows compared`);
  }),
);

test.run();
