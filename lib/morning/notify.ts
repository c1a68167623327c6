import { readBoard } from '../board/read-board.ts';
import type { Workspace } from '../config/workspace.ts';
import { childEnvironment } from '../git/run.ts';
import { Excerpt } from '../host/excerpt.ts';
import { runStreaming } from '../host/run-streaming.ts';
import { escaped } from '../host/text.ts';
import { formatDuration, SECOND } from '../host/units.ts';

const TIMEOUT = 30 * SECOND;

/** The JSON travels in a variable, which no shell reads as code and no other user can see. */
const FEED = 'printf "%s\\n" "$GIT_GATE_SESSION" | { unset GIT_GATE_SESSION; exec /bin/sh -c "$GIT_GATE_NOTIFY"; }';

/** Runs `gate.notify` with the session's JSON on its standard input. Throws if the command fails or hangs. */
export async function notify(workspace: Workspace, id: string): Promise<void> {
  const { config, repo } = workspace;
  const session = (await readBoard(workspace, 'recent')).sessions.find((row) => row.own && row.id === id);
  if (!config.notify || !session) return;
  const env = { ...childEnvironment(), GIT_GATE_SESSION: escaped(session), GIT_GATE_NOTIFY: config.notify };
  const excerpt = new Excerpt(() => {});
  const code = await runStreaming(FEED, {
    cwd: repo.root,
    env,
    timeout: TIMEOUT,
    onOutput: (text) => excerpt.add(text),
  });
  if (code === 'timed out') throw new Error(`gate.notify was ended after ${formatDuration(TIMEOUT)}`);
  if (code !== 0) throw new Error(`gate.notify failed with exit code ${code}. ${excerpt.finish(1)}`.trim());
}
