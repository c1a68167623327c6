import { join } from 'node:path';
import { PLATFORM } from '../install.js';
import { anthropicMessages } from '../model/anthropic-messages.js';
import { DUMMY_KEY, foldersToTrust, setJson } from './config.js';

export const claude = {
  name: 'claude',
  entry: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  format: anthropicMessages,
  shellCall: (command) => ({ tool: 'Bash', input: { command } }),

  prepare({ cwd, home, url, prompt, options: { args, trustFolder, allowBash = true } }) {
    for (const folder of trustFolder ? foldersToTrust(cwd) : []) {
      setJson(join(home, '.claude.json'), ['projects', folder, 'hasTrustDialogAccepted'], true);
    }
    if (!prompt) {
      setJson(join(home, '.claude.json'), ['hasCompletedOnboarding'], true);
      setJson(join(home, '.claude.json'), ['customApiKeyResponses', 'approved'], [DUMMY_KEY]);
    }
    return {
      args: [
        ...(prompt ? ['-p', prompt] : []),
        '--permission-mode',
        'manual',
        ...(allowBash ? ['--allowedTools', 'Bash'] : []),
        ...args,
      ],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: DUMMY_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
        DISABLE_TELEMETRY: '1',
      },
    };
  },
};
