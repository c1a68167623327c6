import { contentTexts, eventStream, SIDE_REPLY } from './wire.js';

function blockFor(reply, id) {
  if (!reply.tool) return { opening: { type: 'text', text: '' }, delta: { type: 'text_delta', text: reply.say } };
  return {
    opening: { type: 'tool_use', id: `toolu_${id}`, name: reply.tool, input: {} },
    delta: { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
  };
}

/** @type {import('./server.js').Format} */
export const anthropicMessages = {
  path: /\/messages$/,

  sideReply: (body) => (body.tools?.length ? undefined : SIDE_REPLY),

  texts: (body) => [
    ...contentTexts(body.system),
    ...contentTexts(body.messages.filter(({ role }) => role !== 'assistant')),
  ],

  encode(reply, { body, id }) {
    const { opening, delta } = blockFor(reply, id);
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { type: 'message', id: `msg_${id}`, model: body.model, role: 'assistant', content: [], usage };
    return eventStream([
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: opening },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: reply.tool ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ]);
  },
};
