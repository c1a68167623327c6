export const SIDE_REPLY = { say: 'Scripted session' };

export function jsonDocument(value) {
  return { type: 'application/json', content: JSON.stringify(value) };
}

/** Server-sent events. An object's `type` doubles as the event's name, and a string is sent as it is. */
export function eventStream(events) {
  const frames = events.map((event) => {
    const name = event.type ? `event: ${event.type}\n` : '';
    return `${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;
  });
  return { type: 'text/event-stream', content: frames.join('') };
}

/** Three of the formats share this shape: a string, or a list of blocks that hold text or more content. */
export function contentTexts(content) {
  if (!content) return [];
  if (typeof content === 'string') return [content];
  return content.flatMap((block) => contentTexts(block.text ?? block.content));
}
