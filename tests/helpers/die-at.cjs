// Preloaded into the CLI: it kills itself just before its Nth change to the disk or start of a process.
let remaining = Number(process.env.GATE_TEST_DIE_AT);
let objectSteps = 0;

for (const [module, names] of [
  [require('node:fs'), ['writeFileSync', 'renameSync', 'unlinkSync', 'symlinkSync']],
  [require('node:child_process'), ['spawn', 'spawnSync']],
]) {
  for (const name of names) {
    const real = module[name];
    module[name] = (...args) => {
      // Nothing refers to a new object until the ref moves, so the steps of the first two stand for those of the rest.
      const isRepeat = /\/objects\//.test(args[0]) && ++objectSteps > 4;
      if (!isRepeat && --remaining === 0) process.kill(process.pid, 'SIGKILL');
      return real(...args);
    };
  }
}
