// One lazy chunk for the commands that remove things.

export { runClean } from './clean.ts';
export { runList, runPurge, runRestore } from './rescues.ts';
export { runSweep } from './sweep.ts';
