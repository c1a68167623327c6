import { join } from 'node:path';
import { geminiContent } from '../model/gemini-content.js';
import { DUMMY_KEY, foldersToTrust, setJson } from './config.js';

const SETTINGS = {
  'security.auth.selectedType': 'gemini-api-key',
  'privacy.usageStatisticsEnabled': false,
  'telemetry.enabled': false,
  'general.enableAutoUpdate': false,
  'general.enableAutoUpdateNotification': false,
};

export const gemini = {
  name: 'gemini',
  entry: '@google/gemini-cli/bundle/gemini.js',
  format: geminiContent,
  shellCall: (command) => ({ tool: 'run_shell_command', input: { command } }),

  prepare({ cwd, home, url, prompt, options: { args, trustFolder } }) {
    for (const [key, value] of Object.entries(SETTINGS)) {
      setJson(join(home, '.gemini/settings.json'), key.split('.'), value);
    }
    for (const folder of trustFolder ? foldersToTrust(cwd) : []) {
      setJson(join(home, '.gemini/trustedFolders.json'), [folder], 'TRUST_FOLDER');
    }
    return {
      // Naming a model skips the routing request.
      args: ['--model', 'gemini-2.5-flash', '--yolo', ...args, ...(prompt ? ['-p', prompt] : [])],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY },
    };
  },
};
