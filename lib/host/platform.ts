export interface Proc {
  pid: number;
  ppid: number;
  /** Its process group, on macOS. */
  group?: number;
  /**
   * The start time in the platform's own unit. With the pid it names one process for good. Where a sandbox hides it,
   * this is the time at which the process was seen, negated.
   */
  start: number;
  /** The start time on the wall clock, for ages only. */
  startedAt: number;
  name: string;
  bytes: number;
  /** The share of one core that it uses, in percent, as `ps` reports it. */
  cpu: number;
  terminal: boolean;
  /** The system hides its environment. */
  isOpaque?: boolean;
  command(): string;
  /** The environment it was started with, as `NAME=value` entries. */
  environment(): string[];
  /** The number that `Platform.setMark` put on it or on an ancestor. */
  mark(): number | undefined;
}

/** One process relies on another. `client` is absent for another machine's process, or one that cannot be seen. */
export interface Connection {
  server: number;
  client?: number;
}

/** Which of some processes accept connections, on a TCP port or a unix socket, and who is connected to them. */
export interface Service {
  listeners: Set<number>;
  connections: Connection[];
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
  /** How much later than its `startedAt` a process may have begun. */
  startSlack: number;
  /** Whether a pid means the same inside a sandbox as outside it. */
  hasOnePidSpace?: boolean;
  /** Whether the system changes the ctime of files that nobody has edited, by setting extended attributes. */
  touchesFiles?: boolean;
  /** The given processes, or all of them. Zombies count as gone. */
  list(pids?: number[]): Promise<Proc[]>;
  /** A number to keep with a process that has just begun, for `pidsSince`. */
  birthNumber?(proc: Proc): number | undefined;
  /** The pids of that process and of all younger ones, if they can be told by the pid alone. */
  pidsSince?(pid: number, birthNumber: number): number[] | undefined;
  /** Where listing is slow: while this is on, a list of all processes may be one that was made a moment ago. */
  holdSnapshot?(hold: boolean): void;
  /** Where listing is slow: whether it is running and began after the last list, so that no new list is needed. */
  isNewcomer?(pid: number, start: number): Promise<boolean>;
  /** The members of a process group. Absent where marks make groups needless. */
  groupOf?(leader: number): Promise<Proc[]>;
  commandLines(): Promise<{ pid: number; ppid: number; cmd?: string }[]>;
  /**
   * Children that read from a pipe, as MCP and language servers do, with their descendants. Absent where finding them
   * would slow a start.
   */
  pipedChildren?(pid: number): number[];
  /** Puts a number on a process, which all that it starts from now on inherit. Resolves to whether that worked. */
  setMark?(pid: number, mark: number): Promise<boolean>;
  /** Whether its input is a terminal that has been closed. */
  lostTerminal(pid: number): Promise<boolean>;
  /** Whether it is a program with windows. */
  isGraphical(proc: Proc): boolean;
  directories(pids: number[]): Promise<Map<number, string>>;
  /** Every path that a process has open or runs from, with its pid. Without `pids`, for all processes. */
  openPaths(pids?: number[]): Promise<[number, string][]>;
  /** Their directories and their open paths together. */
  places(pids: number[]): Promise<[number, string][]>;
  /** The files that the processes have open for writing, each with its pid. Deleted files are left out. */
  writtenPaths(pids: number[]): Promise<[number, string][]>;
  /** A bind mount has the device number of its parent, so only this list shows it. */
  mountPoints(): string[];
  /** The TCP ports that each process listens on. */
  ports(pids: number[]): Promise<Map<number, number[]>>;
  service(pids: number[]): Promise<Service>;
}
