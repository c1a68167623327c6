import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { chatCompletions } from '../model/chat-completions.js';
import { sharedDir } from '../scratch.js';
import { DUMMY_KEY, foldersToTrust, readText, setJson } from './config.js';

function trust(configPath, folders) {
  const trusted = parse(readText(configPath))?.trustedFolders ?? [];
  setJson(configPath, ['trustedFolders'], [...new Set([...trusted, ...folders])]);
}

export const copilot = {
  name: 'copilot',
  entry: '@github/copilot/npm-loader.js',
  format: chatCompletions,
  shellCall: (command) => ({ tool: 'bash', input: { command, description: 'Scripted step' } }),

  prepare({ cwd, home, url, prompt, options: { args, trustFolder } }) {
    if (trustFolder) trust(join(home, '.copilot/config.json'), foldersToTrust(cwd));
    return {
      args: ['--allow-all', ...args, ...(prompt ? ['-p', prompt] : [])],
      env: {
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
        COPILOT_MODEL: 'scripted',
        COPILOT_OFFLINE: 'true',
        COPILOT_AUTO_UPDATE: 'false',
        // Copilot unpacks over 200 MB into an empty cache.
        XDG_CACHE_HOME: sharedDir('copilot-cache'),
      },
    };
  },
};
