import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

// How the tests themselves see processes: through /proc on Linux, and through ps and lsof on a Mac.

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

const byProc = {
  isAlive: (pid) => /\) [^ZX] /.test(procFile(pid, 'stat')),
  commandOf: (pid) => procFile(pid, 'cmdline').replaceAll('\0', ' ').trim(),
  pidsWith: (entries) =>
    readdirSync('/proc')
      .map(Number)
      .filter((pid) => {
        const environment = pid ? procFile(pid, 'environ').split('\0') : [];
        return entries.every((entry) => environment.includes(entry));
      }),
  // The environment finds them all.
  pidsIn: () => [],
};

export function byTools(env = process.env) {
  const ask = (tool, ...args) => spawnSync(tool, args, { env, encoding: 'utf8', maxBuffer: 2 ** 28 }).stdout;
  return {
    isAlive: (pid) => /^[^Z]/.test(ask('ps', '-p', String(pid), '-o', 'state=').trim()),
    commandOf: (pid) => ask('ps', '-ww', '-p', String(pid), '-o', 'command=').trim(),
    pidsWith: (entries) =>
      ask('ps', '-A', '-ww', '-E', '-o', 'pid=,command=')
        .split('\n')
        .filter((row) => entries.every((entry) => `${row} `.includes(` ${entry} `)))
        .map((row) => Number.parseInt(row, 10)),
    // Apple's programs show no environment, so they are known by their directory.
    pidsIn: (directory) =>
      [...ask('lsof', '-w', '-d', 'cwd', '-Fpn').matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)]
        .filter(([, , path]) => `${path}/`.startsWith(`${directory}/`))
        .map(([, pid]) => Number(pid)),
  };
}

export const { isAlive, commandOf, pidsWith, pidsIn } = process.platform === 'linux' ? byProc : byTools();
