import { crypto } from './built-ins.ts';

export function digest(algorithm: 'sha1' | 'sha256', data: string | Buffer): string {
  return crypto().createHash(algorithm).update(data).digest('hex');
}

export function randomId(): string {
  return crypto().randomBytes(8).toString('hex');
}
