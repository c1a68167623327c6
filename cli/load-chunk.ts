import { readFileSync } from 'node:fs';
import { compile } from './bytecode.ts';

/** The build ends each chunk with this much of a hash of it. */
const HASH_LENGTH = 8;

/** What each `import()` becomes in the build. */
export function loadChunk(name: string): unknown {
  const source = readFileSync(`${__dirname}/${name}`, 'utf8');
  // The hooks share a chunk, and each event calls another part of it.
  const [command, , event = ''] = process.argv.slice(2);
  const use = command === 'hook' && /^\w{1,30}$/.test(event) ? `.${event}` : '';
  // Bytecode keeps the name that it was compiled under, and the package may have moved since.
  const script = compile(source, name, `${__dirname}/bytecode/${name}.${source.slice(-HASH_LENGTH)}${use}`);
  const chunk = { exports: {} };
  script.runInThisContext()(chunk, chunk.exports, process.getBuiltinModule, __dirname);
  return chunk.exports;
}
