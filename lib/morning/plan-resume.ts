import { existsSync } from 'node:fs';
import type { Adapter } from '../agents/adapter.ts';
import { mayBeRunning } from '../board/attention.ts';
import type { BoardSession } from '../board/types.ts';
import { needsRepair, REPAIR, type Repo } from '../git/repo.ts';
import { isWithin } from '../host/files.ts';
import { plain, quoted, shellWord } from '../host/text.ts';
import { locate } from '../store/identity.ts';
import { readRecord, type Store } from '../store/records.ts';
import { isOpen, type Session } from '../store/schemas.ts';

/** A headless agent needs a prompt. */
const CONTINUE = 'Continue where you stopped, and finish the task.';

export interface Relaunch {
  repo: Repo;
  cwd: string;
  file: string;
  args: string[];
}

const commandLine = (words: string[]): string => words.map((word) => shellWord(plain(word, 4096))).join(' ');

function ownSession(store: Store, row: BoardSession, name: string, adapter?: Adapter): Session {
  const session = row.own ? readRecord(store, 'session', row.splitFrom ?? row.id) : undefined;
  if (!session) {
    const instead = row.branch
      ? ` To go on with its branch, fetch it and run \`${newSessionOn(row.branch, adapter?.commands[0])}\`.`
      : '';
    throw new Error(`${name} ran in another clone, and its conversation stays there.${instead}`);
  }
  if (mayBeRunning(row) || (row.splitFrom && isOpen(session)))
    throw new Error(`${name} is still open. Answer it in its own window, or quit it first.`);
  return session;
}

const newSessionOn = (branch: string, command?: string): string =>
  commandLine(['git', 'gate', 'run', '--worktree', branch, '--', command ?? 'AGENT']);

/** The command that reopens a session's conversation. Where there is none, it throws and says what to run instead. */
export async function planResume(
  store: Store,
  row: BoardSession,
  adapters: Adapter[],
  answer?: string,
): Promise<Relaunch> {
  const name = quoted(row.branch ?? row.id, 80);
  const adapter = adapters.find((candidate) => candidate.name === row.agent);
  const { id, launch, worktree: last } = ownSession(store, row, name, adapter);
  const worktree = readRecord(store, 'session', row.id)?.worktree ?? last;
  const repo = locate(store.commonDir, worktree);
  if (repo === 'hidden' && needsRepair(worktree.root)) throw new Error(`${REPAIR}.`);
  if (repo === 'hidden') throw new Error(`the worktree of ${name} is not at ${plain(worktree.root, 1000)}.`);
  if (repo === 'removed')
    throw new Error(`the worktree of ${name} is gone. If \`git gate restore\` lists it, bring it back first.`);
  if (row.branch && row.checkedOut && row.checkedOut !== row.branch)
    throw new Error(
      `the worktree of ${name} is now on ${quoted(row.checkedOut, 80)}. Run \`${commandLine(['git', '-C', repo.root, 'switch', row.branch])}\` first.`,
    );

  const file = launch?.file ?? adapter?.commands[0];
  const args = launch?.args ?? [];
  const resume = adapter && row.resumable ? (await adapter.load()).setup.resume : undefined;
  if (!adapter || !resume || !file) {
    const again = commandLine(['git', '-C', repo.root, 'gate', 'run', '--', file ?? 'AGENT', ...args]);
    throw new Error(
      `${name} has no conversation that git gate can reopen. To start a new session there${answer ? ', add your answer to its prompt and' : ','} run:\n  ${again}`,
    );
  }
  const headless = adapter.headless?.test([adapter.commands[0], ...args].join(' ')) ?? false;
  if (headless && !answer && row.state === 'asking' && !row.automatic)
    throw new Error(`${name} asked a question, and will run headless again. Add -m ANSWER.`);
  const started = launch?.cwd && isWithin(launch.cwd, repo.root) && existsSync(launch.cwd) ? launch.cwd : repo.root;
  return {
    repo,
    cwd: started,
    file,
    args: resume({ id, args, headless, answer: answer ?? (headless ? CONTINUE : undefined) }),
  };
}
