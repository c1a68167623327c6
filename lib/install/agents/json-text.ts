import {
  createScanner,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser/lib/esm/main.js';
import type { JsonExtension } from '../../agents/setup.ts';

// Edits to JSON with comments. `removed` undoes `appended` byte for byte, which jsonc-parser's `modify` does not: it
// formats the neighbouring lines and drops their comments.

const MAX_DEPTH = 100;

interface Token {
  text: string;
  start: number;
  end: number;
}

export function lineOf(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

/** Everything but white space, comments included. */
function tokensIn(text: string, from: number, to: number): Token[] {
  const scanner = createScanner(text);
  const tokens: Token[] = [];
  for (scanner.setPosition(from); scanner.getPosition() < to; ) {
    scanner.scan();
    const [start, end] = [scanner.getTokenOffset(), scanner.getPosition()];
    if (text.slice(start, end).trim()) tokens.push({ text: text.slice(start, end), start, end });
  }
  return tokens;
}

export function parseObject(text: string): Node {
  let depth = 0;
  for (const token of tokensIn(text, 0, text.length)) {
    depth += Number('{['.includes(token.text)) - Number('}]'.includes(token.text));
    if (depth > MAX_DEPTH) throw new Error(`line ${lineOf(text, token.start)} is nested over ${MAX_DEPTH} deep`);
  }
  const errors: ParseError[] = [];
  // A space in place of a byte-order mark keeps the offsets.
  const root = parseTree(text.replace(/^\ufeff/, ' '), errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
    throw new Error(`line ${lineOf(text, first.offset)} is not valid JSON (${cause.toLowerCase()})`);
  }
  if (root?.type !== 'object') throw new Error(`line ${lineOf(text, root?.offset ?? 0)} should open a JSON object`);
  return root;
}

export const endOf = (node: Node): number => node.offset + node.length;

/** Of two members with one name, agents read the last. */
export function member(object: Node | undefined, name: string): Node | undefined {
  return object?.type === 'object'
    ? object.children?.findLast(({ children }) => children?.[0]?.value === name)?.children?.[1]
    : undefined;
}

export function extensionsIn(text: string): JsonExtension[] {
  const tokens = tokensIn(text, 0, text.length).map((token) => token.text);
  const code = tokens.filter((token) => !token.startsWith('/'));
  const found: [JsonExtension, boolean][] = [
    ['comments', code.length < tokens.length],
    ['a trailing comma', code.some((token, index) => '}]'.includes(token) && code[index - 1] === ',')],
    ['a byte-order mark', text.startsWith('\ufeff')],
  ];
  return found.flatMap(([extension, present]) => (present ? extension : []));
}

export function isBlank(text: string, container: Node): boolean {
  return text.slice(container.offset + 1, endOf(container) - 1).trim() === '';
}

export function replaced(text: string, node: Node, replacement: string): string {
  return text.slice(0, node.offset) + replacement + text.slice(endOf(node));
}

function indentAt(text: string, offset: number): string {
  const lineStart = Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, offset))?.[0] ?? '';
}

/** Adds a last item to an array, or with `name` a last member to an object, in the file's own layout. */
export function appended(text: string, container: Node, value: unknown, name?: string): string {
  const lineBreak = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const outer = indentAt(text, container.offset);
  const last = container.children?.at(-1);
  const indent = last && indentAt(text, last.offset).length > outer.length ? indentAt(text, last.offset) : outer + unit;
  const label = name === undefined ? '' : `${JSON.stringify(name)}: `;
  const spread = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll('\n', lineBreak + indent);
  const [opener, closer] = [container.offset + 1, endOf(container) - 1];
  if (isBlank(text, container)) return text.slice(0, opener) + spread + lineBreak + outer + text.slice(closer);

  const item = /[\r\n]/.test(text.slice(opener, closer)) ? spread : ` ${label}${JSON.stringify(value)}`;
  const from = last ? endOf(last) : opener;
  const tail = tokensIn(text, from, closer);
  const at = tail.at(-1)?.end ?? from;
  const trailingComma = tail.some((token) => token.text === ',');
  const [before, after] = trailingComma ? ['', ','] : [last ? ',' : '', ''];
  return text.slice(0, from) + before + text.slice(from, at) + item + after + text.slice(at);
}

/** Takes out an array's item or an object's member, with one comma and no comment. */
export function removed(text: string, value: Node): string {
  const node = value.parent?.type === 'property' ? value.parent : value;
  const container = node.parent as Node;
  const siblings = container.children ?? [];
  const [previous, next] = [-1, 1].map((step) => siblings[siblings.indexOf(node) + step]);
  const from = previous ? endOf(previous) : container.offset + 1;
  const lead = tokensIn(text, from, node.offset);
  const tail = tokensIn(text, endOf(node), next?.offset ?? endOf(container) - 1);
  const comma = [...tail, ...lead].find((token) => token.text === ',');
  // A line comment needs its line break, or it would swallow what follows.
  const keepBreak = lead.at(-1)?.text.startsWith('//') && !/^,?[\r\n]/.test(text.slice(endOf(node), endOf(node) + 2));
  const item = { start: keepBreak ? node.offset : (lead.at(-1)?.end ?? from), end: endOf(node) };
  return [item, ...(comma ? [comma] : [])]
    .sort((a, b) => b.start - a.start)
    .reduce((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}
