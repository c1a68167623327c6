import type { Refs } from '../git/refs.ts';
import { once } from '../host/async.ts';
import { groupBy } from '../host/groups.ts';
import type { LedgerRecord } from './records.ts';

/**
 * A record has no branch name if it went out just ahead of its branch's first push, which might have been refused, or
 * if the branch was pushed under another name. It names a commit, and so belongs to the remote's branch with that tip.
 */
export function branchNamer({ tips }: Refs, remote: string): (record: LedgerRecord) => LedgerRecord {
  const prefix = `refs/remotes/${remote}/`;
  const trunks = [...['HEAD', 'main', 'master'].map((name) => prefix + name), tips.targetOf(`${prefix}HEAD`)];
  const byTip = once(() => groupBy(tips.names(prefix), (ref) => tips.get(ref) ?? ''));
  return (record) => {
    if (record.kind === 'ack' || record.branch !== undefined) return record;
    const found = byTip().get(record.pushing ?? record.head ?? '') ?? [];
    // Only a push shows that a commit which a trunk also has is some other branch's.
    const [only, rival] = found.filter((ref) => !record.pushing || !trunks.includes(ref));
    return only && !rival && !trunks.includes(only) ? { ...record, branch: only.slice(prefix.length) } : record;
  };
}
