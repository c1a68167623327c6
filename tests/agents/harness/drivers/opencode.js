import { PLATFORM } from '../install.js';
import { chatCompletions } from '../model/chat-completions.js';
import { DUMMY_KEY } from './config.js';

function configFor(url) {
  return {
    model: 'scripted/scripted',
    provider: {
      scripted: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
        models: { scripted: {} },
      },
    },
    // A headless run refuses whatever would need a question, such as a path outside the project.
    permission: 'allow',
    share: 'disabled',
  };
}

export const opencode = {
  name: 'opencode',
  entry: `opencode-${PLATFORM}/bin/opencode`,
  format: chatCompletions,
  shellCall: (command) => ({ tool: 'bash', input: { command, description: 'Scripted step' } }),

  prepare: ({ url, prompt, options: { args } }) => ({
    args: prompt ? ['run', ...args, prompt] : args,
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(url)),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      // It tries to install its plugin package next to any plugin that it finds.
      npm_config_offline: 'true',
    },
  }),
};
