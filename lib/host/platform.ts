export interface Proc {
  pid: number;
  ppid: number;
  /** The start time in the platform's own unit. With the pid it names one process for good. */
  start: number;
  /** The start time on the wall clock, for ages only. */
  startedAt: number;
  name: string;
  bytes: number;
  terminal: boolean;
  command(): string;
  /** The environment it was started with, as `NAME=value` entries. */
  environment(): string[];
}

/** Where pids mean what they mean here. */
export interface PidSpace {
  machine: string;
  boot: string;
  namespace: string;
}

export interface Platform {
  space(): PidSpace;
  /** Whether there may be processes on this machine that cannot be seen from there, or from here. */
  isContained(from?: PidSpace): boolean;
  /** The given processes, or all of them. Zombies count as gone. */
  list(pids?: number[]): Promise<Proc[]>;
  /** Children that read from a pipe, as MCP and language servers do. Absent where finding them would slow a start. */
  pipedChildren?(pid: number): number[];
  directories(pids: number[]): Promise<Map<number, string>>;
  /** Every path that a process has open or runs from, with its pid. */
  openPaths(): Promise<[number, string][]>;
  /** A bind mount has the device number of its parent, so only this list shows it. */
  mountPoints(): string[];
  /** The TCP ports that each process listens on. */
  ports(pids: number[]): Promise<Map<number, number[]>>;
}
