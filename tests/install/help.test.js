import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, inWorld } from '../helpers/world.js';

test(
  'no command is missing from the help, and none has an example that it would refuse as bad usage',
  inWorld((world) => {
    const gate = (...args) => world.run(CLI, args).stdout;
    const listed = [...gate('help').matchAll(/^ {2}git gate (\w+)/gm)].map(([, name]) => name);
    const commands = gate('--get-yargs-completions', 'git-gate', '').match(/^\w+/gm);
    assert.equal(listed.toSorted(), commands.toSorted());
    assert.match(gate('-h'), /Every day:.*Set-up:.*Plumbing/s);

    for (const name of listed) {
      const section = gate(name, '-h').split('Examples:\n')[1] ?? '';
      const examples = [...section.matchAll(/^ {2}(git gate .*)/gm)].map(([, line]) => line);
      assert.ok(examples.length > 0, name);
      // Outside a repository, a command that is well formed gets as far as looking for one. `peek` needs none.
      for (const example of name === 'peek' ? [] : examples) {
        const { code, stderr } = world.run('sh', ['-c', example.replace(/ [|<>].*/, '')], { input: '{}' });
        assert.ok(code === 0 || /repositor|src/.test(stderr), `${example}: ${stderr}`);
        assert.not.match(stderr, 'git gate help', example);
      }
    }
  }),
);

test.run();
