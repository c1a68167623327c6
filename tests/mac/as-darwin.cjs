// Preloaded into the gate on the simulated Mac. It takes the darwin code, and finds no /proc.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const failure = (code, what) => Object.assign(new Error(`${what} ${code}`), { code });

if (/git-gate$/.test(process.argv[1] ?? '')) {
  Object.defineProperty(process, 'platform', { value: 'darwin' });

  for (const name of ['readFileSync', 'readdirSync', 'readlinkSync', 'openSync', 'statSync', 'lstatSync']) {
    const real = fs[name];
    fs[name] = (path, ...rest) => {
      if (/^\/proc(\/|$)/.test(path)) throw failure('ENOENT', path);
      return real(path, ...rest);
    };
  }

  // Seatbelt refuses to start ps, which is setuid. Node throws that error at once.
  const { spawn } = childProcess;
  childProcess.spawn = (file, ...rest) => {
    if (file === 'ps' && process.env.GATE_TEST_SEATBELT) throw failure('EPERM', 'spawn');
    return spawn(file, ...rest);
  };
}
