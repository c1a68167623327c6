import { readFileSync } from 'node:fs';
import { compile } from './bytecode.ts';

/** What each `import()` becomes in the build. */
export function loadChunk(name: string): unknown {
  // The build writes only ASCII, which is quickest read as this.
  const source = readFileSync(`${__dirname}/${name}`, 'latin1');
  // The build ends each chunk with a comment that holds its hash.
  const hash = source.slice(source.lastIndexOf('/') + 1);
  // The hooks share a chunk, and each event calls another part of it.
  const [command, , event = ''] = process.argv.slice(2);
  const use = command === 'hook' && /^\w{1,30}$/.test(event) ? `.${event}` : '';
  // Bytecode keeps the name that it was compiled under, and the package may have moved since.
  const script = compile(source, name, `${__dirname}/bytecode/${name}.${hash}${use}`);
  const chunk = { exports: {} };
  script.runInThisContext()(chunk, chunk.exports, process.getBuiltinModule, __dirname);
  return chunk.exports;
}
