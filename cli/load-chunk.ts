import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { ifPresent } from '../lib/host/files.ts';

/**
 * What each `import()` becomes in the build. Compiling takes a fifth of a hook's time, so the build leaves V8's
 * bytecode beside the chunks that hooks use. Under any other Node there is no such file, and the source is compiled.
 */
export function loadChunk(name: string): unknown {
  const filename = `${__dirname}/${name}`;
  const cachedData = ifPresent(() =>
    readFileSync(`${filename}.${process.platform}-${process.arch}-${process.version}`),
  );
  const chunk = { exports: {} };
  new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(
    chunk,
    chunk.exports,
    process.getBuiltinModule,
    __dirname,
  );
  return chunk.exports;
}
