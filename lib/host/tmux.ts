import { exec } from './exec.ts';
import type { Proc } from './platform.ts';
import { SECOND } from './units.ts';

export interface TmuxServer {
  socket: string;
  pid: number;
}

/** The tmux server that a process was started in, as its environment names it. */
export function tmuxServerOf(proc: Proc): TmuxServer | undefined {
  const entry = proc.environment().find((candidate) => candidate.startsWith('TMUX='));
  const [, socket, pid] = /^TMUX=(.+),(\d+),\d+$/.exec(entry ?? '') ?? [];
  return socket ? { socket, pid: Number(pid) } : undefined;
}

/** The panes of the tmux sessions that nobody has ever attached to: by pid, when that session was made. */
export async function unvisitedPanes(socket: string): Promise<Map<number, number>> {
  const format = '#{pane_pid} #{session_created} #{?session_last_attached,visited,new}';
  const listing = await exec('tmux', ['-S', socket, 'list-panes', '-a', '-F', format], { timeout: SECOND }).then(
    ({ stdout }) => stdout.toString(),
    () => '',
  );
  return new Map(
    [...listing.matchAll(/^(\d+) (\d+) new$/gm)].map(([, pid, made]) => [Number(pid), Number(made) * SECOND]),
  );
}
