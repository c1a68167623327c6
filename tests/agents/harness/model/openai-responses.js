import { contentTexts, eventStream, SIDE_REPLY } from './wire.js';

function itemFor(reply, id) {
  if (reply.tool) {
    const { tool: name, namespace } = reply;
    return { type: 'function_call', call_id: `call_${id}`, name, namespace, arguments: JSON.stringify(reply.input) };
  }
  return { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text: reply.say }] };
}

/** @type {import('./server.js').Format} */
export const openaiResponses = {
  path: /\/responses$/,

  sideReply: (body) => (body.tools?.length && !body.text?.format ? undefined : SIDE_REPLY),

  texts: (body) => [
    ...contentTexts(body.instructions),
    ...body.input
      .filter(({ role }) => role !== 'assistant')
      .flatMap((item) => contentTexts(item.content ?? item.output)),
  ],

  encode(reply, { id }) {
    const response = { id: `resp_${id}` };
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return eventStream([
      { type: 'response.created', response },
      { type: 'response.output_item.done', item: itemFor(reply, id) },
      { type: 'response.completed', response: { ...response, usage } },
    ]);
  },
};
