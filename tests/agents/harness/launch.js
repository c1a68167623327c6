import { networkInterfaces } from 'node:os';
import { dirname } from 'node:path';
import { commandFor } from './install.js';
import { createScript } from './model/script.js';
import { serveModel } from './model/server.js';
import { agentPids, signalAll } from './processes.js';
import { sharedDir } from './scratch.js';
import { supervise } from './supervise.js';
import { superviseInTerminal } from './terminal.js';

const DEFAULT_DEADLINE_MS = 120_000;
const DEFAULT_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

/**
 * Starts one agent session against a scripted model.
 *
 * @param {object} spec
 * @param {string} spec.cwd
 * @param {string} spec.home A temporary HOME. Settings already in it are kept.
 * @param {Record<string, string>} [spec.env] Nothing else is inherited.
 * @param {import('./model/script.js').Step[]} [spec.steps]
 * @param {string} [spec.prompt]
 * @param {boolean} [spec.terminal] Opens its terminal interface, with no prompt. Otherwise it runs headless.
 * @param {string[]} [spec.wrap] Goes before the agent's command line.
 * @param {object} [spec.options]
 * @param {number} [spec.options.deadlineMs]
 * @param {string[]} [spec.options.args] More flags for the agent.
 * @param {boolean} [spec.options.trustFolder] False leaves the folder untrusted.
 * @param {boolean} [spec.options.allowBash] Claude Code: false leaves shell commands to its permission rules.
 * @param {boolean} [spec.options.bypassHookTrust] Codex: false runs only the hooks that config.toml trusts.
 */
export async function launch(driver, spec) {
  const { cwd, home, env = {}, steps = [], terminal, prompt = terminal ? undefined : 'Go.', wrap = [], options } = spec;
  if (!cwd || !home) throw new Error('launch needs cwd and home');
  assertOffline();
  const command = commandFor(driver);
  const script = createScript(steps);
  const server = await serveModel(driver.format, script, driver.shellCall);
  try {
    const settings = { args: [], trustFolder: true, deadlineMs: DEFAULT_DEADLINE_MS, ...options };
    const setup = driver.prepare({ cwd, home, url: server.url, prompt, options: settings });
    // With a TMPDIR of our own, sockets and unpacked libraries are removed even after a kill.
    const defaults = { PATH: DEFAULT_PATH, TMPDIR: sharedDir('tmp') };
    const child = await (terminal ? superviseInTerminal : supervise)([...wrap, command, ...setup.args], {
      cwd,
      // OpenCode believes PWD over the real working directory.
      env: { ...defaults, ...setup.env, ...env, HOME: home, PWD: cwd },
    });
    return createRun({ name: driver.name, command, child, script, server, deadlineMs: settings.deadlineMs });
  } catch (error) {
    server.close();
    throw error;
  }
}

function assertOffline() {
  const connected = Object.values(networkInterfaces()).some((addresses) => addresses.some(({ internal }) => !internal));
  if (connected && process.getuid() === 0) throw new Error('run agent tests through tests/agents/harness/offline.sh');
}

function createRun({ name, command, child, script, server, deadlineMs }) {
  function failure(what, cause) {
    const { stdout, stderr } = child.output();
    const summary = `${name} ${what} (model requests: ${script.requests.length})`;
    return new Error(`${summary}\n--- stdout\n${stdout}\n--- stderr\n${stderr}`, { cause });
  }

  const exited = new Promise((resolve, reject) => {
    function abort(what, cause) {
      reject(failure(what, cause));
      child.sweep();
    }
    const timer = setTimeout(() => abort(`was still running after ${deadlineMs} ms`), deadlineMs);
    server.failed.then((error) => abort(`was stopped because its model failed: ${error.message}`, error));
    child.ended.then((status) => {
      clearTimeout(timer);
      server.close();
      resolve({ ...status, ...child.output() });
    });
  });
  // A test may be busy with something else when this rejects, and await it later.
  exited.catch(() => {});

  const pids = () => agentPids(child.root, command);

  return {
    /** The wrapper's, if there is one. */
    pid: child.root.pid,
    agentPids: pids,
    requests: script.requests,
    exited,
    terminal: child.terminal,

    async waitForRequests(count) {
      await Promise.race([script.reached(count), exited]);
      if (script.requests.length < count) throw failure(`exited before model request ${count}`);
      return script.requests[count - 1];
    },

    kill(signal = 'SIGKILL') {
      const targets = pids();
      if (targets.length === 0) throw failure('has no process to kill');
      signalAll(targets, signal);
    },

    async cleanup() {
      child.sweep();
      await child.ended;
    },
  };
}
