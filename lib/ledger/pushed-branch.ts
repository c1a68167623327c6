import type { Refs } from '../git/refs.ts';
import type { LedgerRecord } from './records.ts';

/**
 * A record that went out just ahead of its branch's first push has no branch name, since that push might have been
 * refused. It names the commit that was pushed, and so belongs to the remote's branch that has this tip.
 */
export function withPushedBranch(record: LedgerRecord, refs: Refs, remote: string): LedgerRecord {
  if (record.kind === 'ack' || record.branch !== undefined || !record.pushing) return record;
  const prefix = `refs/remotes/${remote}/`;
  const older = ['HEAD', 'main', 'master', refs.targets.get(`${prefix}HEAD`)?.slice(prefix.length)];
  const branches = [...refs.tips]
    .flatMap(([ref, tip]) => (tip === record.pushing && ref.startsWith(prefix) ? ref.slice(prefix.length) : []))
    .filter((branch) => !older.includes(branch));
  return branches.length === 1 ? { ...record, branch: branches[0] } : record;
}
