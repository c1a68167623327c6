// node:crypto takes 3 ms to load, which most hooks can do without.

export function digest(algorithm: 'sha1' | 'sha256', data: string | Buffer): string {
  return process.getBuiltinModule('node:crypto').createHash(algorithm).update(data).digest('hex');
}

export function randomId(): string {
  return process.getBuiltinModule('node:crypto').randomBytes(8).toString('hex');
}
