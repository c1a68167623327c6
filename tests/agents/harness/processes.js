import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { isInstalledFile } from './install.js';

// Any process can exit between two reads of /proc.
function orElse(fallback, read) {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const readList = (pid, file) => orElse([], () => readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0'));

export function inspect(pid) {
  return orElse(undefined, () => {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { pid, state: fields[0], parent: Number(fields[1]), session: Number(fields[3]), start: Number(fields[19]) };
  });
}

function liveSince(start) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => inspect(Number(name)))
    .filter((found) => found && found.state !== 'Z' && found.start >= start);
}

function treeOf(root, all) {
  const tree = all.filter(({ pid, start }) => pid === root.pid && start === root.start);
  for (const member of tree) tree.push(...all.filter(({ parent }) => parent === member.pid));
  return tree;
}

function runsAgent(pid, command) {
  const exe = orElse('', () => readlinkSync(`/proc/${pid}/exe`));
  if (isInstalledFile(exe)) return true;
  const script = readList(pid, 'cmdline').find((arg, index) => index > 0 && !arg.startsWith('-'));
  return basename(exe).startsWith('node') && script === command;
}

/** The launcher and the child that does the work, outermost first. Not a wrapper, a hook or a shell command. */
export function agentPids(root, command) {
  const candidates = treeOf(root, liveSince(root.start)).filter(({ pid }) => runsAgent(pid, command));
  // Codex runs its own binary again as the sandbox around a shell command, in a new session.
  return candidates.filter(({ session }) => session === candidates[0].session).map(({ pid }) => pid);
}

/** Everything a run started. Orphans have lost their ancestry, so the run's marker variable identifies them. */
export function runPids(root, marker) {
  const all = liveSince(root.start);
  const marked = all.filter(({ pid }) => readList(pid, 'environ').includes(marker));
  return [...new Set([root, ...marked].flatMap((found) => treeOf(found, all)).map(({ pid }) => pid))];
}

export function signalAll(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}
