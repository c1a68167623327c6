import { readdirSync, readlinkSync } from 'node:fs';
import { exec } from './exec.ts';
import { readText } from './files.ts';

/** A process may exit at any moment, and another user's is closed to us. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Every path that another process has open or runs from, with its pid. */
export async function openPaths(): Promise<[number, string][]> {
  const open: [number, string][] = [];
  if (process.platform === 'darwin') {
    let pid = 0;
    for (const line of (await exec('lsof', ['-w', '-nP', '-Fpn'])).stdout.toString().split('\n')) {
      if (line.startsWith('p')) pid = Number(line.slice(1));
      else if (line.startsWith('n/')) open.push([pid, line.slice(1)]);
    }
  } else {
    for (const pid of readdirSync('/proc').map(Number).filter(Boolean)) {
      const links = ['exe', ...orNone(() => readdirSync(`/proc/${pid}/fd`)).map((fd) => `fd/${fd}`)];
      for (const link of links)
        for (const path of orNone(() => [readlinkSync(`/proc/${pid}/${link}`)])) open.push([pid, path]);
    }
  }
  return open.filter(([pid, path]) => pid !== process.pid && path.startsWith('/'));
}

/** Linux's mount points. A bind mount has the device number of its parent, so only this list shows it. */
export function mountPoints(): string[] {
  return (readText('/proc/self/mountinfo') ?? '')
    .split('\n')
    .flatMap((line) => line.split(' ')[4] ?? [])
    .map((path) => path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))));
}
