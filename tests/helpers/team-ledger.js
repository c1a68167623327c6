import { createHash } from 'node:crypto';
import { DAY, HOUR, MINUTE } from './world.js';

// Other clones' ledgers, written with stock git by the rules of docs/ledger.md and with none of the product's code.

export const FETCHED_REF = 'refs/gate/remotes/origin/gate';

const hex = (seed, length) => createHash('sha256').update(seed).digest('hex').slice(0, length);
const common = (kind) => ({ v: 1, kind, clone: 'c1', rev: 1, at: Date.now() - HOUR, by: 'Teammate', agent: 'claude' });

export function sessionRecord(fields) {
  const { at } = { ...common('session'), ...fields };
  const defaults = { id: 's1', worktree: 'w1', started: at - HOUR, governed: true, state: 'active', ready: false };
  return { ...common('session'), ...defaults, ...fields };
}

export function findingRecord(check, count, fields) {
  return { check, count, limit: 0, stamp: `stamp-${hex(check, 6)}`, since: Date.now() - 2 * DAY, ...fields };
}

export function markerRecord({ findings = [], ...fields } = {}) {
  return { ...common('marker'), id: 'w1', state: findings.length ? 'debt' : 'ok', findings, notices: [], ...fields };
}

export function ackRecord(marker, { stamp, check, count }, fields) {
  const target = { id: stamp, marker: { clone: marker.clone, id: marker.id }, check, count };
  return { ...common('ack'), agent: undefined, ...target, until: Date.now() + 5 * DAY, reason: 'known', ...fields };
}

/** Points `ref` at a ledger of exactly these notes: records, or `{ key, text }` for any other content. */
export function writeLedger(repo, notes, ref = FETCHED_REF) {
  const format = repo.git('rev-parse', '--show-object-format');
  const files = notes.map((note) => {
    const { key = `${note.kind}/${note.clone}/${note.id}`, text = `${JSON.stringify(note)}\n` } = note;
    const id = createHash(format)
      .update(`blob ${Buffer.byteLength(key)}\0${key}`)
      .digest('hex');
    return `M 100644 inline ${id.slice(0, 2)}/${id.slice(2)}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  });
  const input = `commit ${ref}\ncommitter git gate <git-gate@localhost> 86400 +0000\ndata 0\n${files.join('')}\n`;
  const { code, stderr } = repo.run('git', ['fast-import', '--quiet', '--force'], { input });
  if (code !== 0) throw new Error(`git fast-import exited with ${code}: ${stderr}`);
}

const WORKTREES_PER_CLONE = 5;
const TOPICS = ['fix-login', 'search-index', 'retry-uploads', 'dark-mode', 'billing-export', 'drop-v1-api', 'i18n'];
const OUTCOMES = [
  { state: 'awaiting', proposal: 'merge', ready: true, ahead: 3, behind: 0 },
  { state: 'awaiting', proposal: 'close', ahead: 0, behind: 4 },
  { state: 'asking', proposal: 'ask', note: 'The migration drops a column that the reports read. Keep it or not?' },
  { state: 'awaiting', proposal: 'done', automatic: true, ahead: 1, behind: 12 },
  { state: 'idle', governed: false },
  { state: 'asking', proposal: 'ask', automatic: true, flaw: 'dirty', ahead: 2, behind: 1 },
  { state: 'active', ended: undefined },
];

/** A team's month: each clone has five worktrees, one in seven of them with debt, and sessions for the rest. */
export function teamRecords({ records, clones }) {
  const now = Date.now();
  return Array.from({ length: records }, (_, index) => {
    const owner = index % clones;
    const turn = Math.floor(index / clones);
    const slot = owner * WORKTREES_PER_CLONE + (turn % WORKTREES_PER_CLONE);
    const worktree = hex(`worktree ${slot}`, 16);
    const at = now - Math.round((1 - index / records) * 25 * DAY) - MINUTE;
    const fields = {
      clone: hex(`clone ${owner}`, 16),
      at,
      by: `Teammate ${owner}`,
      agent: index % 3 ? 'claude' : 'codex',
      branch: `${TOPICS[slot % TOPICS.length]}-${slot}`,
      head: hex(`commit ${index}`, 40),
    };
    if (turn < WORKTREES_PER_CLONE) {
      const found = findingRecord(slot % 2 ? 'uncommitted' : 'processes', 1 + (slot % 9), {
        stamp: hex(`stamp ${slot}`, 16),
        since: at,
      });
      const notices = slot % 11 ? [] : [{ check: 'unpushed', count: 2 }];
      return markerRecord({ ...fields, id: worktree, findings: slot % 7 ? [] : [found], notices });
    }
    const id = hex(`session ${index}`, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    const outcome = OUTCOMES[(owner + turn) % OUTCOMES.length];
    const isLast = index >= records - clones * WORKTREES_PER_CLONE;
    return sessionRecord({ ...fields, id, worktree, ended: at, ...outcome, ...(!isLast && { ended: at }) });
  });
}

/** Gives `repo` a fetched ledger of so many records from so many clones, and returns the records. */
export function teamLedger(repo, { records = 10_000, clones = 200, ref = FETCHED_REF } = {}) {
  const team = teamRecords({ records, clones });
  writeLedger(repo, team, ref);
  return team;
}
