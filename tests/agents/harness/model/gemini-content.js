import { eventStream, jsonDocument, SIDE_REPLY } from './wire.js';

// One object that satisfies both of Gemini's JSON questions: is this a loop, and who speaks next.
const CARRY_ON = {
  say: JSON.stringify({
    unproductive_state_confidence: 0,
    unproductive_state_analysis: 'The session follows a script.',
    next_speaker: 'user',
    reasoning: 'The turn is over.',
  }),
};

function stringsIn(value) {
  return typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
}

/** @type {import('./server.js').Format} */
export const geminiContent = {
  path: /:(generate|streamGenerate)Content$/,

  sideReply(body) {
    if (body.tools?.some((tool) => tool.functionDeclarations?.length)) return undefined;
    return body.generationConfig?.responseMimeType === 'application/json' ? CARRY_ON : SIDE_REPLY;
  },

  texts: (body) =>
    [body.systemInstruction, ...body.contents.filter(({ role }) => role !== 'model')]
      .flatMap((content) => content?.parts ?? [])
      .flatMap((part) => stringsIn(part.text ?? part.functionResponse?.response)),

  encode(reply, { path }) {
    const part = reply.tool ? { functionCall: { name: reply.tool, args: reply.input } } : { text: reply.say };
    const result = {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP', index: 0 }],
      usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
    };
    return path.endsWith(':streamGenerateContent') ? eventStream([result]) : jsonDocument(result);
  },
};
