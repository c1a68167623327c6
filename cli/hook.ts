import { readSync } from 'node:fs';
import { handleHook, MAX_PAYLOAD_BYTES } from '../lib/agents/handle.ts';
import { adapterNamed } from '../lib/agents/list.ts';
import { sleep } from '../lib/host/async.ts';
import { codeOf, messageOf } from '../lib/host/errors.ts';
import { STORE_VERSION } from '../lib/store/layout.ts';
import { exitWith } from './exit.ts';

/** Stops just past the limit, and does without a stream, which takes longer to load than a payload takes to read. */
async function readPayload(): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(MAX_PAYLOAD_BYTES + 1);
  let length = 0;
  while (length < buffer.length) {
    try {
      const count = readSync(0, buffer, length, buffer.length - length, null);
      if (count === 0) break;
      length += count;
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') break;
      await sleep(1);
    }
  }
  return buffer.subarray(0, length);
}

async function main([agent = '', event]: string[]): Promise<never> {
  if (process.env.GIT_GATE === '0') exitWith(0);
  const adapter = adapterNamed(agent);
  if (!event) throw new Error(`name the event: ${Object.keys(adapter.events).join(', ')}.`);
  const { stdout, stderr } = await handleHook(adapter, event, await readPayload());
  const { GIT_GATE_LAUNCHED_IN: directory, GIT_GATE_LAUNCHER: version } = process.env;
  if (directory && version !== String(STORE_VERSION))
    await (await import('../lib/install/renew.ts')).renewInstall(directory);
  exitWith(stderr ? 2 : 0, stdout && `${JSON.stringify(stdout)}\n`, stderr);
}

// Exit code 2 would swallow the user's prompt.
main(process.argv.slice(3)).catch((error) => exitWith(1, '', `git gate hook: ${messageOf(error)}\n`));
