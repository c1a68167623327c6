import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { baseTips } from '../../lib/git/base.ts';
import { compareMany } from '../../lib/git/compare-many.ts';
import { standing } from '../../lib/git/standing.ts';
import { inWorld } from '../helpers/world.js';

const BRANCHES = ['main', 'upstream', 'a', 'b', 'c'];
const step = fc.record({
  on: fc.constantFrom(...BRANCHES),
  from: fc.constantFrom(...BRANCHES),
  action: fc.constantFrom('commit', 'commit', 'commit', 'merge', 'squash', 'pick'),
  file: fc.nat(12),
});

function play(repo, steps) {
  for (const branch of BRANCHES.slice(1)) repo.git('branch', branch);
  for (const [index, { on, from, action, file }] of steps.entries()) {
    const script = {
      commit: `echo ${index} > f${file} && git add . && git commit -m ${index}`,
      merge: `git merge --no-edit -X ours ${from}`,
      squash: `git merge --squash -X theirs ${from} && git commit -m ${index}`,
      pick: `git cherry-pick -x ${from}`,
    }[action];
    repo.run('sh', ['-c', `git switch ${on} && ${script} || git reset --hard`]);
  }
}

test(
  'comparing many branches at once never disagrees with comparing each',
  inWorld(async (world) => {
    const verdicts = new Set();
    const histories = fc.sample(fc.array(step, { minLength: 14, maxLength: 14 }), { seed: 7, numRuns: 8 });
    for (const [index, steps] of histories.entries()) {
      const repo = world.repo(`repo-${index}`);
      play(repo, steps);
      const commonDir = repo.path('.git');
      const commits = repo.git('rev-parse', ...BRANCHES).split('\n');
      const tips = baseTips({
        branch: 'main',
        local: commits[0],
        remote: index % 2 ? commits[1] : undefined,
        defaultBranch: index % 4 > 1 ? { branch: 'a', local: commits[2] } : undefined,
      });
      for (const [commit, quick] of await compareMany(commonDir, commits, tips)) {
        assert.equal(quick, await standing({ commonDir }, commit, tips));
        verdicts.add(quick.landed);
      }
    }
    assert.is(verdicts.size, 2, 'some had landed and some had not');
  }),
);

test.run();
