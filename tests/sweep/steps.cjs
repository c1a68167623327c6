// Preloaded into the CLI. A step is a call that changes a file or starts a program, made while the sweep lock is held.
// `killAt` is the number of the step before which the CLI gets SIGKILL. `run` is a shell command for just before the
// first call whose description matches `before`, after `skip` such calls.
const fs = require('node:fs');
const childProcess = require('node:child_process');

const { killAt, before, skip = 0, run } = JSON.parse(process.env.GATE_TEST_STEPS);
const CHANGES = ['rename', 'unlink', 'rmdir', 'mkdir', 'writeFile', 'chmod', 'symlink', 'utimes'];
const READS = / (log|symbolic-ref|rev-list|rev-parse|status|ls-files|cat-file|for-each-ref|worktree list|--list)\b/;
let [steps, matches, locked] = [0, 0, false];

function changes(name, path, step) {
  if (name === 'spawn') return !READS.test(step);
  // A draft counts when it is renamed.
  if (name === 'writeFileSync') return !/(~|\.draft)$/.test(path);
  return name !== 'mkdirSync' || !fs.existsSync(path);
}

function watch(module, name) {
  const real = module[name];
  module[name] = (...args) => {
    const step = `${name} ${args.slice(0, 2).flat().join(' ')}`;
    if (locked && changes(name, args[0], step) && ++steps === killAt) process.kill(process.pid, 'SIGKILL');
    if (before && new RegExp(before).test(step) && matches++ === skip) {
      childProcess.execSync(run, { env: { ...process.env, NODE_OPTIONS: '' } });
    }
    if (step.endsWith('sweep.lock')) locked = name === 'symlinkSync';
    return real(...args);
  };
}

for (const name of CHANGES) watch(fs, `${name}Sync`);
for (const name of ['unlink', 'rmdir']) watch(fs.promises, name);
watch(childProcess, 'spawn');
