import { join } from 'node:path';
import { openaiResponses } from '../model/openai-responses.js';
import { DUMMY_KEY, foldersToTrust, readText, writeText } from './config.js';

function trust(configPath, folder) {
  const config = readText(configPath);
  const header = `[projects.${JSON.stringify(folder)}]`;
  if (!config.includes(header)) writeText(configPath, `${config}\n${header}\ntrust_level = "trusted"\n`);
}

// Flags rather than config.toml: the port changes with every run, and a table can be appended only once.
function overrides(url) {
  return [
    'model_provider="scripted"',
    `model_providers.scripted={name="scripted",base_url="${url}/v1",env_key="SCRIPTED_API_KEY",wire_api="responses"}`,
    'analytics.enabled=false',
    'check_for_update_on_startup=false',
  ].flatMap((setting) => ['-c', setting]);
}

export const codex = {
  name: 'codex',
  entry: '@openai/codex/bin/codex.js',
  format: openaiResponses,
  // A login shell would let /etc/profile replace the test's PATH. The long wait keeps a slow command in one step.
  shellCall: (cmd) => ({ tool: 'exec_command', input: { cmd, login: false, yield_time_ms: 30_000 } }),

  prepare({ cwd, home, url, prompt, options: { args, trustFolder, bypassHookTrust = true } }) {
    for (const folder of trustFolder ? foldersToTrust(cwd) : []) trust(join(home, '.codex/config.toml'), folder);
    return {
      args: [
        ...(prompt ? ['exec'] : []),
        ...overrides(url),
        // A model that Codex does not know is offered exec_command directly.
        ...['--model', 'scripted'],
        ...(bypassHookTrust ? ['--dangerously-bypass-hook-trust'] : []),
        ...args,
        ...(prompt ? [prompt] : []),
      ],
      env: { SCRIPTED_API_KEY: DUMMY_KEY },
    };
  },
};
