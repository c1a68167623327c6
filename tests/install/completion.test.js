import { spawnSync } from 'node:child_process';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inWorld } from '../helpers/world.js';

/** Each sets up what its shell's completion system would, for a line that ends in `$1`, and prints the candidates. */
const DRIVERS = {
  'bash, git-gate': `eval "$(git gate completion bash)"; COMP_WORDS=(git-gate $1); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    $(complete -p git-gate | sed 's/.*-F \\([^ ]*\\).*/\\1/'); echo "\${COMPREPLY[@]}"`,
  'bash, git gate': `eval "$(git gate completion bash)"; __gitcomp_nl() { echo $1; }
    words=(git -C . gate $1); cword=$((\${#words[@]} - 1)); __git_cmd_idx=3; _git_gate`,
  'zsh, both': `compdef() { :; }; compadd() { echo "$@"; }; eval "$(git gate completion zsh)"
    words=(gate \${=1}); CURRENT=$#words; _git-gate`,
  'fish, both': 'git gate completion fish | source; complete -C "git gate $argv[2]"; complete -C "git-gate $argv[2]"',
};

for (const [name, script] of Object.entries(DRIVERS)) {
  const [shell] = name.split(',');
  const isInstalled = spawnSync('sh', ['-c', `command -v ${shell}`]).status === 0;
  (isInstalled ? test : test.skip)(
    `commands and flags are completed in ${name}`,
    inWorld((world) => {
      const candidates = (line) => world.run(shell, ['-c', script, shell, line]).stdout.split(/\s+/);
      assert.ok(candidates('doc').includes('doctor'));
      assert.ok(candidates('init --g').includes('--govern'));
    }),
  );
}

test(
  "the script is for the user's shell unless one is named",
  inWorld((world) => {
    const completion = (...args) => world.run('git', ['gate', 'completion', ...args], { env: { SHELL: '/bin/zsh' } });
    assert.match(completion().stdout, 'compdef');
    assert.not.match(completion('bash').stdout, 'compdef');
    assert.match(completion('csh').stderr, /Choices: "bash", "zsh", "fish"/);
  }),
);

test.run();
