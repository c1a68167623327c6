import { randomUUID } from 'node:crypto';
import { CLI, killed } from './world.js';

/**
 * A Claude Code session without the download: a real process for the agent, and the payloads and environment that
 * the real one gives its hooks and its shell.
 */
export class StandIn {
  constructor(repo, { id = randomUUID(), pid, env } = {}) {
    this.id = id;
    this.pid = pid ?? repo.world.orphan('sleep 3600', { env });
    this.turn = 0;
    /** The repository as the agent's shell sees it. */
    this.shell = repo.with({ ...env, CLAUDECODE: '1', CLAUDE_CODE_SESSION_ID: id, CLAUDE_PID: String(this.pid) });
    this.repo = repo;
  }

  /** The arguments of `run` or `start` for one hook call. */
  hookCall(event, fields = {}, env = {}) {
    const payload = {
      session_id: this.id,
      cwd: this.repo.dir,
      hook_event_name: event,
      prompt_id: `turn-${this.turn}`,
      ...fields,
    };
    return [
      CLI,
      ['hook', 'claude', event],
      { input: JSON.stringify(payload), env: { CLAUDE_PROJECT_DIR: this.repo.dir, ...env } },
    ];
  }

  /** `{ code, stdout, stderr, reply, context, block }` */
  hook(event, fields, env) {
    const result = this.shell.run(...this.hookCall(event, fields, env));
    const reply = result.stdout ? JSON.parse(result.stdout) : undefined;
    const block = reply?.decision === 'block' ? reply.reason : undefined;
    return { ...result, reply, context: reply?.hookSpecificOutput?.additionalContext ?? '', block };
  }

  /** The text that the session inherits, empty if none. */
  start(source = 'startup', env = {}) {
    return this.hook('SessionStart', { source }, env).context;
  }

  prompt(prompt = 'Go on.') {
    this.turn++;
    return this.hook('UserPromptSubmit', { prompt });
  }

  tool(command = 'ls', fields = {}) {
    return this.hook('PreToolUse', { tool_name: 'Bash', tool_input: { command }, ...fields });
  }

  /** A whole tool call, during which `work` runs. */
  call(work, tool_input = { command: 'work' }, tool_name = 'Bash') {
    this.hook('PreToolUse', { tool_name, tool_input });
    const result = work();
    this.hook('PostToolUse', { tool_name, tool_input });
    return result;
  }

  /** A whole turn with one such call. */
  turnWith(...call) {
    this.prompt();
    const result = this.call(...call);
    this.stop();
    return result;
  }

  stop(fields = {}) {
    return this.hook('Stop', { stop_hook_active: false, last_assistant_message: randomUUID(), ...fields });
  }

  declare(...args) {
    return this.shell.gate('declare', ...args);
  }

  /** Leaves a detached process that carries the session's tag, and returns its pid. */
  leak(command = 'sleep 3600') {
    return this.repo.world.orphan(command, { cwd: this.repo.dir, env: this.shell.env });
  }

  /** Fires the end hook, exits, and waits for any worker that the hook handed over to. */
  async end() {
    const result = this.hook('SessionEnd', { reason: 'other' });
    await this.kill();
    await this.repo.world.workersDone();
    return result;
  }

  kill() {
    return killed(this.pid);
  }

  /** Its row on the board. */
  row() {
    return this.repo.session(this.id);
  }
}

/** A session that has started. What it was told is in `inherited`. */
export function startSession(repo, options = {}) {
  const session = new StandIn(repo, options);
  session.inherited = session.start(options.source);
  return session;
}
