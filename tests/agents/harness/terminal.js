import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../helpers/world.js';
import { scratchDir } from './scratch.js';
import { supervise } from './supervise.js';

const KEY_GAP_MS = 500;

/** Like `supervise`, in a pane of a tmux server of its own, which ends when the command does. */
export async function superviseInTerminal(command, { cwd, env }) {
  const socket = join(scratchDir('tmux'), 'socket');
  const server = await supervise(['tmux', '-S', socket, '-f', '/dev/null', '-D'], { cwd, env });
  const tmux = (...args) => spawnSync('tmux', ['-S', socket, ...args], { cwd, env, encoding: 'utf8' }).stdout;
  await eventually(() => existsSync(socket));
  tmux('new-session', '-d', '-x', '200', '-y', '60', '--', ...command, ';', 'set', '-s', 'exit-empty', 'on');

  const screen = () => tmux('capture-pane', '-p', '-J');
  const terminal = {
    screen,
    async press(key) {
      // A key that follows another at once is taken for part of a paste or of an escape sequence.
      await sleep(KEY_GAP_MS);
      tmux('send-keys', key);
    },
    close: () => tmux('kill-pane'),
    shows: (pattern) =>
      eventually(() => pattern.test(screen())).catch(() => {
        throw new Error(`the terminal never showed ${pattern}:\n${screen()}`);
      }),
    async enter(line) {
      tmux('send-keys', '-l', line);
      await terminal.shows(new RegExp(line));
      await terminal.press('Enter');
    },
  };
  return { ...server, terminal, output: () => ({ stdout: screen(), stderr: '' }) };
}
