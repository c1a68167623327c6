import { contentTexts, eventStream, jsonDocument, SIDE_REPLY } from './wire.js';

function messageFor(reply, id) {
  if (!reply.tool) return { role: 'assistant', content: reply.say };
  const call = { name: reply.tool, arguments: JSON.stringify(reply.input) };
  return { role: 'assistant', tool_calls: [{ type: 'function', index: 0, id: `call_${id}`, function: call }] };
}

/** @type {import('./server.js').Format} */
export const chatCompletions = {
  path: /\/chat\/completions$/,

  sideReply: (body) => (body.tools?.length ? undefined : SIDE_REPLY),

  texts: (body) => contentTexts(body.messages.filter(({ role }) => role !== 'assistant')),

  encode(reply, { body, id }) {
    const message = messageFor(reply, id);
    const ending = { finish_reason: reply.tool ? 'tool_calls' : 'stop' };
    const completion = (object, choice) => ({
      object,
      id: `chatcmpl-${id}`,
      created: 0,
      model: body.model,
      choices: [{ index: 0, ...choice }],
      usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    });
    if (!body.stream) return jsonDocument(completion('chat.completion', { message, ...ending }));
    return eventStream([
      completion('chat.completion.chunk', { delta: message }),
      completion('chat.completion.chunk', { delta: {}, ...ending }),
      '[DONE]',
    ]);
  },
};
