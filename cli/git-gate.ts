// The executable. Hooks run on every tool call, so they get a bundle of their own that never loads yargs.
import { preventDeadlock } from './prevent-deadlock.ts';

const [command, agent] = process.argv.slice(2);

if (typeof process.getBuiltinModule !== 'function') {
  console.error(`git gate: it needs Node 20.19 or later, and ${process.execPath} is ${process.version}.`);
  process.exit(1);
}

preventDeadlock();
// Each chunk that is loaded may listen for the exit.
process.setMaxListeners(0);

if (command === 'hook' && agent && !agent.startsWith('-')) import('./hook.ts');
else if (command === 'git-hook') import('./git-hook.ts');
else import('./everyday.ts');
