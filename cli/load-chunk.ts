import { accessSync, constants, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { ifPresent } from '../lib/host/files.ts';
import { bytecodePath, saveBytecode } from './bytecode.ts';

/** The first run under each version of Node makes the bytecode. */
function bytecodeFor(filename: string, source: string): Buffer | undefined {
  try {
    const saved = ifPresent(() => readFileSync(bytecodePath(filename)));
    if (saved) return saved;
    accessSync(__dirname, constants.W_OK);
    saveBytecode(filename, source);
  } catch {
    // An install that is read-only, or on a full disk, compiles its source each time.
  }
  return undefined;
}

/** What each `import()` becomes in the build. Compiling takes a fifth of a hook's time, so a `hot` chunk skips it. */
export function loadChunk(name: string, hot: boolean): unknown {
  const filename = `${__dirname}/${name}`;
  const source = readFileSync(filename, 'utf8');
  // Bytecode keeps the name that it was compiled under, and the package may have moved since.
  const script = new Script(source, { filename: name, cachedData: hot ? bytecodeFor(filename, source) : undefined });
  const chunk = { exports: {} };
  script.runInThisContext()(chunk, chunk.exports, process.getBuiltinModule, __dirname);
  return chunk.exports;
}
