import { existsSync, readFileSync } from 'node:fs';
import { CLI } from '../helpers/world.js';

/** The untracked file that `init` writes for each agent. */
export const FILES = {
  claude: '.claude/settings.local.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  copilot: '.github/hooks/git-gate.json',
  cursor: '.cursor/hooks.json',
  opencode: '.opencode/plugins/git-gate.js',
};
export const ALL = Object.keys(FILES).join();

/** The shell command that a hook file has for an event. */
export function installedCommand(path, event) {
  const entry = JSON.parse(readFileSync(path, 'utf8')).hooks[event].at(-1);
  return (entry.hooks?.[0] ?? entry).command;
}

/** Cursor's come from its documentation, and OpenCode's last from the plugin. */
function written(agent, name, id, cwd) {
  if (agent === 'opencode') return { session_id: id, cwd };
  const [event, variant] = name.split('.');
  return {
    conversation_id: id,
    generation_id: 'one',
    hook_event_name: event,
    cursor_version: '3.0.0',
    workspace_roots: [cwd],
    cwd: '',
    ...(event === 'stop' && { status: 'completed', loop_count: variant ? 1 : 0 }),
  };
}

/** A payload that was captured from the real agent, moved to this repository and session. */
export function payload(agent, name, { dir }, id = 'one') {
  const file = new URL(`../fixtures/payloads/${agent}/${name}.json`, import.meta.url);
  if (!existsSync(file)) return written(agent, name, id, dir);
  const text = readFileSync(file, 'utf8').replaceAll('/home/dev/repo', dir);
  return JSON.parse(text.replace(/("session_?id": *")[^"]*/gi, `$1${id}`));
}

/** Calls `git gate hook` with a process of the test's own as the agent: the result, with the parsed `reply`. */
export function fire(repo, agent, event, body, env) {
  repo.world.agentPid ??= repo.world.orphan('sleep 3600');
  const result = repo.run(CLI, ['hook', agent, event], {
    input: typeof body === 'string' ? body : JSON.stringify(body),
    env: { CLAUDE_PID: String(repo.world.agentPid), ...env },
  });
  return { ...result, reply: result.stdout ? JSON.parse(result.stdout) : undefined };
}
