import { basename } from 'node:path';
import { Script } from 'node:vm';
import { replaceFile } from '../lib/host/files.ts';

/** V8 reads only the bytecode that the same build of Node made. */
export function bytecodePath(filename: string): string {
  return `${filename}.${process.platform}-${process.arch}-${process.version}`;
}

/** Compiles every function now, where V8 would wait for its first call, and saves the result beside the file. */
export function saveBytecode(filename: string, source: string): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: basename(filename) });
  setFlagsFromString('--lazy');
  replaceFile(bytecodePath(filename), script.createCachedData());
}
