import { closeSync, openSync, readSync } from 'node:fs';
import { crypto } from './built-ins.ts';

export function digest(algorithm: 'sha1' | 'sha256', data: string | Buffer): string {
  return crypto().hash(algorithm, data);
}

/** OpenSSL would first seed a generator of its own, which takes ten times as long. */
export function randomId(): string {
  const [file, bytes] = [openSync('/dev/urandom', 'r'), Buffer.alloc(8)];
  readSync(file, bytes);
  closeSync(file);
  return bytes.toString('hex');
}
