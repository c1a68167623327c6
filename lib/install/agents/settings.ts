import { isDeepStrictEqual } from 'node:util';
import { type Node, parse } from 'jsonc-parser/lib/esm/main.js';
import { isGateCommand } from '../../agents/setup.ts';
import { appended, endOf, extensionsIn, isBlank, lineOf, member, parseObject, removed, replaced } from './json-text.ts';

// The gate's entries in an agent's JSON settings, merged in and taken out again.

export interface Wanted {
  skeleton?: object;
  hooks: { event: string; command: string; item: object }[];
  allow: string[];
}

/** What a file held before the gate came that would otherwise pass for the gate's own. */
export interface Original {
  /** The text of each empty list or object, by its path. Under '' is that of a whole file with no settings. */
  blanks: Record<string, string>;
  rules: string[];
}

export const NO_ORIGINAL: Original = { blanks: {}, rules: [] };

const ALLOW = ['permissions', 'allow'];
const GATE_RULE = /^Bash\((git gate|.*\/git-gate'?) (declare (\*|ask \*|park \*|close)|end)\)$/;

const nodeAt = (root: Node, path: string[]): Node | undefined => path.reduce<Node | undefined>(member, root);
const items = (node: Node | undefined): Node[] => (node?.type === 'array' && node.children) || [];
const isGateHook = (node: Node): boolean => isGateCommand(member(node, 'command')?.value);
const gateRules = (root: Node): Node[] => items(nodeAt(root, ALLOW)).filter(({ value }) => GATE_RULE.test(value));

function eventsOf(root: Node): string[] {
  const hooks = member(root, 'hooks');
  return hooks?.type === 'object' ? (hooks.children ?? []).map(({ children }) => children?.[0]?.value) : [];
}

/** Whether they stand in the event's list itself or in a group. */
function gateHooks(root: Node, event: string): Node[] {
  return items(nodeAt(root, ['hooks', event]))
    .flatMap((item) => [item, ...items(member(item, 'hooks'))])
    .filter(isGateHook);
}

/** The gate's command for each event that has one. */
export function gateCommands(text: string): Map<string, string> {
  const root = text.trim() ? parseObject(text) : undefined;
  if (!root) return new Map();
  return new Map(
    eventsOf(root).flatMap((event) => gateHooks(root, event).map((hook) => [event, member(hook, 'command')?.value])),
  );
}

/** The group that a hook stands in, for the agents that have groups. */
function groupOf(hook: Node | undefined): Node | undefined {
  const group = hook?.parent?.parent?.parent;
  return group?.parent?.type === 'array' ? group : undefined;
}

const timeoutOf = (hook: Node | undefined): number => (member(hook, 'timeout') ?? member(hook, 'timeoutSec'))?.value;

/** Whether the gate's entry for an event has a matcher, is asynchronous, or has under a tenth of `item`'s time. */
export function isWeakened(text: string, event: string, item: object): boolean {
  const [hook] = gateHooks(parseObject(text), event);
  const [wanted] = gateHooks(parseObject(JSON.stringify({ hooks: { [event]: [item] } })), event);
  return (
    !['', '*', '.*'].includes(member(groupOf(hook) ?? hook, 'matcher')?.value ?? '') ||
    member(hook, 'async')?.value === true ||
    timeoutOf(hook) < timeoutOf(wanted) / 10
  );
}

const hasComments = (text: string): boolean => extensionsIn(text).includes('comments');

function isVacant(text: string, skeleton = {}): boolean {
  const value = parse(text.trim() || '{}');
  return !hasComments(text) && [{}, skeleton].some((vacant) => isDeepStrictEqual(value, vacant));
}

export function originalOf(text: string | undefined, skeleton?: object): Original {
  if (text === undefined) return NO_ORIGINAL;
  const root = parseObject(text.trim() ? text : '{}');
  if (isVacant(text, skeleton)) return { blanks: { '': text }, rules: [] };
  const paths = [[], ['hooks'], ...eventsOf(root).map((event) => ['hooks', event]), ['permissions'], ALLOW];
  const blanks = paths.flatMap((path) => {
    const node = nodeAt(root, path);
    return node?.children && isBlank(text, node) ? [[`/${path.join('/')}`, text.slice(node.offset, endOf(node))]] : [];
  });
  return { blanks: Object.fromEntries(blanks), rules: gateRules(root).map(({ value }) => value) };
}

/** Always at the end of the list: Codex's trust in the user's other hooks goes by their place. */
function withItem(text: string, path: string[], item: unknown): string {
  let node = parseObject(text);
  for (const [depth, name] of path.entries()) {
    const child = member(node, name);
    if (!child) {
      const value = path.slice(depth + 1).reduceRight<unknown>((inner, key) => ({ [key]: inner }), [item]);
      return appended(text, node, value, name);
    }
    const type = depth === path.length - 1 ? 'array' : 'object';
    if (child.type !== type) throw new Error(`line ${lineOf(text, child.offset)}: "${name}" should be an ${type}`);
    node = child;
  }
  return appended(text, node, item);
}

function withoutEach(text: string, find: (root: Node) => Node | undefined): string {
  let rest = text;
  for (let node = find(parseObject(rest)); node; node = find(parseObject(rest))) rest = removed(rest, node);
  return rest;
}

/** The gate's first hook for one of these events, or its group if nothing else is in that. */
function nextHook(root: Node, events: string[]): Node | undefined {
  const [hook] = events.flatMap((event) => gateHooks(root, event));
  return (hook?.parent?.children?.length === 1 && groupOf(hook)) || hook;
}

/** Takes the gate's hooks out of events that it no longer wants. An agent may complain even of an empty list there. */
function withoutOtherEvents(before: string, wanted: string[]): string {
  const root = parseObject(before);
  const events = eventsOf(root).filter((event) => !wanted.includes(event) && gateHooks(root, event).length > 0);
  const emptied = (tree: Node): Node | undefined =>
    events.map((event) => nodeAt(tree, ['hooks', event])).find((list) => list?.children?.length === 0);
  return withoutEach(before, (tree) => nextHook(tree, events) ?? emptied(tree));
}

export function withGate(before: string, { skeleton, hooks, allow }: Wanted, original: Original): string {
  const fresh = !before.trim() || (parseObject(before) && isVacant(before, skeleton));
  let text = fresh ? `${JSON.stringify(skeleton ?? {}, null, 2)}\n` : before;
  for (const { event, command, item } of hooks) {
    // Only the command is brought up to date. A timeout that the user changed stays.
    const current = member(gateHooks(parseObject(text), event)[0], 'command');
    if (!current) text = withItem(text, ['hooks', event], item);
    else if (current.value !== command) text = replaced(text, current, JSON.stringify(command));
  }
  text = withoutOtherEvents(
    text,
    hooks.map(({ event }) => event),
  );
  for (const rule of allow) {
    if (!items(nodeAt(parseObject(text), ALLOW)).some(({ value }) => value === rule))
      text = withItem(text, ALLOW, rule);
  }
  const current = [...allow, ...original.rules];
  return withoutEach(text, (root) => gateRules(root).find(({ value }) => !current.includes(value)));
}

/** Nothing, if the file was made for the gate and holds nothing else. */
export function withoutGate(before: string, skeleton: object | undefined, original: Original): string | undefined {
  const root = parseObject(before);
  const events = eventsOf(root).filter((event) => gateHooks(root, event).length > 0);
  const nextRule = (tree: Node): Node | undefined =>
    gateRules(tree).find(({ value }) => !original.rules.includes(value));
  const touched = [
    ...events.map((event) => ['hooks', event]),
    ['hooks'],
    ...(nextRule(root) ? [ALLOW, ['permissions']] : []),
  ];

  let text = withoutEach(before, (tree) => nextHook(tree, events) ?? nextRule(tree));
  for (const path of [...touched, []]) {
    const node = nodeAt(parseObject(text), path);
    if (!node?.children || !isBlank(text, node)) continue;
    const blank = original.blanks[`/${path.join('/')}`];
    if (blank !== undefined) text = replaced(text, node, blank);
    else if (node.parent && !hasComments(text.slice(node.parent.offset, node.offset))) text = removed(text, node);
  }
  return isVacant(text, skeleton) ? original.blanks[''] : text;
}
