import { basename, relative, resolve } from 'node:path';
import { linkedWorktrees, topOf } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { type DeferredEvent, deferredEvents, KEPT_BYTES } from '../store/deferred-events.ts';
import type { Store } from '../store/records.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import type { Sighting } from './activity.ts';
import { containerUse, hasContainerFiles } from './container-use.ts';

// Reads what the timeline needs from a hook's payload. A deferred payload may be cut short, so it is searched as text.

const MAX_SAID = 4000;
const STRING = String.raw`"\s*:\s*"((?:[^"\\]|\\[^u]|\\u\w{4})*)`;
const PATH_KEYS = new RegExp(`"(?!transcript)\\w*[pP]ath${STRING}|\\*\\*\\* \\w+ File: ((?:[^"\\\\])+)`, 'g');
const TRANSCRIPT = /"transcript_path":"[^"]*"/;
const STARTS_JOB = /[^&>|]&([\s")]|\\n)|\b(nohup|setsid)\b|background"\s*:\s*true/;

function decoded(escaped: string | undefined): string | undefined {
  try {
    return escaped && JSON.parse(`"${escaped}"`);
  } catch {
    return undefined;
  }
}

const stringAt = (payload: string, key?: string): string | undefined =>
  key && decoded(new RegExp(`"${key}${STRING}`).exec(payload)?.[1])?.slice(0, MAX_SAID);

/** The worktrees that the text names by an absolute or a relative path. One may lie inside another, so longest first. */
function rootsNamed(payload: string, own: string, roots: () => string[]): string[] {
  // Listing the worktrees takes a read for each, which a command that holds no path can do without.
  if (!payload.replaceAll(`"${own}"`, '').replace(TRANSCRIPT, '').includes('/')) return [];
  let rest = payload;
  const names = (path: string): boolean => {
    const parts = rest.split(path);
    const isWhole = parts.slice(1).some((after) => !/^[\w.-]/.test(after));
    if (isWhole) rest = parts.join(' ');
    return isWhole;
  };
  return roots().filter((root) => {
    if (!payload.includes(basename(root))) return false;
    const way = relative(own, root);
    return (names(root) || (/\/.*[^.]$/.test(way) && names(way))) && root !== own;
  });
}

export function sightingReader(store: Store, session: Session): (hook: Omit<DeferredEvent, 'file'>) => Sighting {
  const { cues, worktree } = session;
  const roots = once(() =>
    [topOf(store.commonDir), ...linkedWorktrees(store.commonDir)]
      .map(({ root }) => root)
      .sort((a, b) => b.length - a.length),
  );
  const hasFiles = once(() => hasContainerFiles(worktree.root));
  return ({ kind, at, payload: whole }) => {
    const payload = whole.slice(0, KEPT_BYTES);
    const holds = (cue?: string): boolean => cue !== undefined && payload.includes(cue);
    if (kind === 'prompt' && holds(cues.subagent)) return { kind: 'other', at };
    if (kind === 'prompt') return { kind, at, prompt: stringAt(payload, cues.promptKey) };
    if (kind === 'stop') return { kind, at, answer: stringAt(payload, cues.answerKey), hasTasks: holds(cues.task) };
    if (kind !== 'tool') return { kind, at };
    if (!cues.edits?.some(holds)) {
      const starts = { startsJob: STARTS_JOB.test(payload), containers: containerUse(payload, hasFiles) };
      return { kind, at, in: rootsNamed(payload, worktree.root, roots), ...starts };
    }
    const edited = [...payload.matchAll(PATH_KEYS)]
      .flatMap(([, value, patched]) => decoded(value ?? patched) || [])
      .map((path) => resolve(worktree.root, path));
    return { kind, at, edited, in: rootsNamed(edited.join(' '), worktree.root, roots) };
  };
}

/** What the launcher has noted since the session was last saved, and the files that say so. */
export function deferredSightings(store: Store, session: Session): { sightings: Sighting[]; files: string[] } {
  if (!isOpen(session)) return { sightings: [], files: [] };
  const events = deferredEvents(store, session.id);
  if (!events) return { sightings: [{ kind: 'gap', at: 0 }], files: [] };
  return { sightings: events.map(sightingReader(store, session)), files: events.map(({ file }) => file) };
}
