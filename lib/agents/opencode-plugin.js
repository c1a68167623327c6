// Written by `git gate init`, removed by `git gate uninstall`. It passes OpenCode's events to git gate.
import { execFile } from 'node:child_process';

const COMMANDS = {};
/** The gate blocks twice a turn at most. */
const MAX_STOPS = 3;

// OpenCode loads a plugin again for a turn that runs while it shuts down, so the sessions are kept apart from it.
globalThis.gitGateSessions ??= new Map();
const sessions = globalThis.gitGateSessions;

/** The gate's reply, which is empty if anything went wrong. */
function fire(event, session, payload) {
  return new Promise((resolve) => {
    const { id, directory } = session.parent ?? session;
    const options = { cwd: directory, timeout: 60_000 };
    const child = execFile('/bin/sh', ['-c', COMMANDS[event]], options, (_, stdout) => resolve(stdout));
    child.stdin.on('error', () => {});
    child.stdin.end(JSON.stringify({ session_id: id, cwd: directory, subagent: !!session.parent, ...payload }));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

export const GitGate = async ({ client, directory }) => {
  async function find(id) {
    if (sessions.has(id)) return sessions.get(id);
    const { data } = await client.session.get({ path: { id } }).catch(() => ({}));
    const parent = data?.parentID && (await find(data.parentID));
    if (!sessions.has(id)) sessions.set(id, { id, directory, parent: parent?.parent ?? parent });
    return sessions.get(id);
  }

  // There is no stop hook, so a block becomes one more prompt.
  async function gateStop(session, event) {
    for (let count = 0; count < MAX_STOPS && session.atWork; count++) {
      session.atWork = false;
      const { reason } = await fire('session.idle', session, { id: `${event.id}.${count}` });
      if (!reason) return;
      const body = { ...session.settings, parts: [{ type: 'text', text: reason }] };
      await client.session.prompt({ path: { id: session.id }, body }).catch(() => {});
    }
  }

  return {
    async 'chat.message'(input, { message, parts }) {
      const session = await find(input.sessionID);
      if (session.parent) return;
      // The event of this name does not come for a resumed session.
      const start = session.settings ? {} : await fire('session.created', Object.assign(session, { settings: {} }));
      const prompt = await fire('chat.message', session, { output: { parts: parts.map(({ text }) => ({ text })) } });
      Object.assign(session, { atWork: true, settings: { agent: message.agent, model: message.model } });
      const text = start.context ?? prompt.context;
      const notice = start.notice ?? prompt.notice;
      if (notice) client.tui.showToast({ body: { message: notice, variant: 'warning' } }).catch(() => {});
      const id = `${parts.at(-1)?.id ?? 'prt_'}g`;
      if (text) parts.push({ id, sessionID: session.id, messageID: message.id, type: 'text', synthetic: true, text });
    },

    async 'shell.env'({ sessionID }, { env }) {
      const session = sessions.get(sessionID);
      if (session) env.OPENCODE_SESSION_ID = (session.parent ?? session).id;
    },

    async 'tool.execute.before'(input, output) {
      await fire('tool.execute.before', await find(input.sessionID), { input, output });
    },

    async 'tool.execute.after'(input, output) {
      const payload = { input, output: { output: output?.output } };
      const { context } = await fire('tool.execute.after', await find(input.sessionID), payload);
      if (context) output.output += `\n${context}`;
    },

    async event({ event }) {
      const session = sessions.get(event.properties?.sessionID);
      if (event.type === 'permission.asked' && (session?.parent ?? session)?.leaving) {
        // Nobody is left to answer.
        await client.session.abort({ path: { id: (session.parent ?? session).id } }).catch(() => {});
      } else if (event.type === 'session.error' && session?.atWork) {
        // OpenCode compacts the context and carries on.
        if (event.properties.error?.name === 'ContextOverflowError') return;
        session.atWork = false;
        session.failure = fire('session.error', session, event);
      } else if (event.type === 'session.idle' && session?.atWork) {
        session.stop ??= gateStop(session, event).finally(() => delete session.stop);
      }
    },

    async dispose() {
      const open = [...sessions.values()].filter((one) => one.directory === directory && one.settings && !one.leaving);
      for (const session of open) session.leaving = true;
      await Promise.all(
        open.map(async (session) => {
          // `opencode run` shuts down as soon as the session is idle.
          await session.stop;
          await session.failure;
          await fire('dispose', session);
          sessions.delete(session.id);
        }),
      );
    },
  };
};
