import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from './errors.ts';

// Paths here are relative to Linux's /proc. A process may exit at any moment, and another user's is closed to us.

export const read = (path: string): string => attempt(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
export const link = (path: string): string => attempt(() => readlinkSync(`/proc/${path}`)) ?? '';
export const names = (path: string): string[] => attempt(() => readdirSync(`/proc/${path}`)) ?? [];

export const allPids = (): number[] => readdirSync('/proc').map(Number).filter(Boolean);

/** What a process has open, by descriptor: a path, or a name such as `socket:[123]`. */
export function descriptors(pid: number): Map<string, string> {
  return new Map(names(`${pid}/fd`).map((fd) => [fd, link(`${pid}/fd/${fd}`)]));
}
