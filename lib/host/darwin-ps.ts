import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { codeOf } from './errors.ts';
import { exec } from './exec.ts';
import type { Proc } from './platform.ts';
import { pidExists } from './signals.ts';
import { SECOND } from './units.ts';

// On macOS only `ps` can list processes, and starting it is slow. So one snapshot answers many questions.

const COLUMNS = 'ucomm=,pid=,ppid=,pgid=,rss=,%cpu=,state=,tty=,lstart=,command=';
const ROW = /^(.{0,16}?) +(\d+) +(\d+) +(\d+) +(\d+) +([\d.]+) +(\S+) +(\S+) +(\w{3} \w{3} +\d+ [\d:]{8} \d{4}) *(.*)$/;
/** The kernel keeps this much of a program's name. */
const NAME_LENGTH = 16;
const MAX_PATH = 1024;
/** No pid is given out twice in this time, so a null signal tells whether a listed process is still there. */
const SHELF_LIFE = 10 * SECOND;

interface Snapshot {
  takenAt: number;
  /** A zombie has an entry and no process. */
  rows: Promise<Map<number, Proc | undefined>>;
}

class PsRefused extends Error {}

let latest: Snapshot | undefined;
let isHeld = false;

/** An editor or a scheduler may run hooks with a PATH that lacks the system's own tools. */
export const toolPath = (): string => `${process.env.PATH}:/bin:/usr/sbin`;

/** `ps` exits 0 when the kernel refuses it the table. A whole table is known by having this process in it. */
async function ps(...args: string[]): Promise<string> {
  // Dates and numbers must be in the C locale, which would also turn each letter outside ASCII into escapes.
  const locale = { LC_ALL: undefined, LC_TIME: 'C', LC_NUMERIC: 'C', LC_CTYPE: 'en_US.UTF-8', TZ: 'UTC' };
  try {
    const env = { ...process.env, ...locale, PATH: toolPath() };
    const { stdout, stderr } = await exec('ps', ['-A', '-ww', ...args], { env });
    const text = stdout.toString();
    if (new RegExp(`^(.{0,16} )? *${process.pid} `, 'm').test(text)) return text;
    throw new Error(`ps listed no processes: ${stderr.trim()}`);
  } catch (error) {
    // A Seatbelt sandbox lets no setuid program start.
    throw codeOf(error) === 'EPERM'
      ? new PsRefused("the host's processes cannot be seen from inside a sandbox")
      : error;
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * The name that a program was started by. `ps` joins the arguments with spaces, and a path may hold spaces too. The
 * kernel's name for the program shows where the path ends, unless it was started through a link.
 */
function nameOf(command: string, kernelName: string): string {
  if (!command || command === `(${kernelName})`) return kernelName;
  const words = command.slice(0, MAX_PATH).split(/ [-/]/, 1).join().split(' ');
  const paths = command.startsWith('/') ? words.map((_, index) => words.slice(0, index + 1).join(' ')) : [];
  const named = paths.filter((path) => basename(path).slice(0, NAME_LENGTH).trimEnd() === kernelName);
  const path = named.length === 1 ? named[0] : paths.length > 1 ? (paths.find(isFile) ?? named[0]) : undefined;
  return basename(path ?? words[0] ?? '').replace(/^-|:$/g, '');
}

/** `ps -E` puts the environment straight after the arguments. Only a listing without it shows where they end. */
async function readRows(): Snapshot['rows'] {
  const [table, withEnvironment] = await Promise.all([ps('-o', COLUMNS), ps('-E', '-o', 'pid=,command=')]);
  const extended = new Map([...withEnvironment.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, line]) => [pid, line]));
  const rows = new Map<number, Proc | undefined>();
  for (const row of table.split('\n')) {
    const [, kernelName = '', pid, ppid, group, kilobytes, cpu, state, tty, started, text = ''] = ROW.exec(row) ?? [];
    if (!pid) continue;
    const [start, command] = [Date.parse(`${started} UTC`), text.trimEnd()];
    // The two differ if the process ran another program between the listings.
    const line = extended.get(pid) ?? '';
    const variables = line.startsWith(`${command} `) ? line.slice(command.length).trim() : '';
    let environment: string[] | undefined;
    const proc: Proc = {
      pid: Number(pid),
      ppid: Number(ppid),
      group: Number(group),
      start,
      startedAt: start,
      name: nameOf(command, kernelName),
      bytes: Number(kilobytes) * 1024,
      cpu: Number(cpu),
      terminal: !tty?.startsWith('?'),
      isOpaque: !variables,
      command: () => command,
      environment: () => (environment ??= variables ? variables.split(/ (?=\w+=)/) : []),
      mark: () => undefined,
    };
    rows.set(proc.pid, state?.startsWith('Z') ? undefined : proc);
  }
  return rows;
}

const recent = (): Snapshot | undefined =>
  latest && Math.abs(Date.now() - latest.takenAt) < SHELF_LIFE ? latest : undefined;

function takeSnapshot(): Snapshot {
  latest = { takenAt: Date.now(), rows: readRows() };
  return latest;
}

/** All that a null signal tells of a process. */
function glimpsed(pid: number): Proc {
  const now = Date.now();
  return {
    ...{ pid, ppid: 0, start: -now, startedAt: now, name: '', bytes: 0, cpu: 0, terminal: false, isOpaque: true },
    ...{ command: () => '', environment: () => [], mark: () => undefined },
  };
}

async function lookUp(pids: number[]): Promise<Proc[]> {
  const existing = pids.filter(pidExists);
  if (existing.length === 0 && !recent()) return [];
  try {
    const snapshot = recent() ?? takeSnapshot();
    let rows = await snapshot.rows;
    if (existing.some((pid) => !rows.has(pid) && pidExists(pid)))
      rows = await (latest && latest !== snapshot ? latest : takeSnapshot()).rows;
    // A process that has exited since may have left others that the snapshot lacks.
    if (pids.some((pid) => rows.get(pid) && !existing.includes(pid))) isHeld = false;
    return existing.flatMap((pid) => rows.get(pid) ?? []);
  } catch (error) {
    if (error instanceof PsRefused) return existing.map(glimpsed);
    throw error;
  }
}

export async function list(pids?: number[]): Promise<Proc[]> {
  if (pids) return pids.length > 0 ? lookUp(pids) : [];
  const { rows } = (isHeld && recent()) || takeSnapshot();
  return [...(await rows).values()].flatMap((proc) => proc ?? []);
}

export function holdSnapshot(hold: boolean): void {
  isHeld = hold;
}

export async function isNewcomer(pid: number, start: number): Promise<boolean> {
  const snapshot = recent();
  if (!snapshot || start <= snapshot.takenAt - SECOND || !pidExists(pid)) return false;
  return snapshot.rows.then(
    (rows) => !rows.has(pid),
    () => false,
  );
}

/** From the snapshot that the leader was found in. */
export async function groupOf(leader: number): Promise<Proc[]> {
  const { rows } = recent() ?? takeSnapshot();
  return [...(await rows).values()].flatMap((proc) => (proc?.group === leader ? proc : []));
}
