import { accessSync, constants, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { attempt } from '../lib/host/errors.ts';
import { replaceFile } from '../lib/host/files.ts';

// Compiling takes a fifth of a hook's time, and loading the bytecode of functions that it never calls takes a tenth. So
// a run leaves behind the bytecode of just what it called. That lies beside the source and nowhere else: from a place
// where a sandboxed agent may write, it would run with the rights of a hook.

/** The share of runs that look whether they have called a function which the saved bytecode lacks. */
const LEARNING_RATE = 1 / 8;

/** V8 reads only what the same build of Node made, and checks no more of the source than its length. */
export function compile(source: string, filename: string, stem: string): Script {
  const path = `${stem}.${process.platform}-${process.arch}-${process.version}`;
  const cachedData = attempt(() => readFileSync(path));
  const script = new Script(source, { filename, cachedData });
  const known = script.cachedDataRejected ? 0 : (cachedData?.length ?? 0);
  // An install that is read-only, or on a full disk, fails here and compiles its source each time.
  const save = (): void => {
    accessSync(__dirname, constants.W_OK);
    const bytecode = script.createCachedData();
    if (bytecode.length > known) replaceFile(path, bytecode);
  };
  // It goes before the other listeners, since a flag that one of them sets would void the bytecode.
  if (known === 0 || Math.random() < LEARNING_RATE) process.prependListener('exit', () => attempt(save));
  return script;
}
