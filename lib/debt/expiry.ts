import * as v from 'valibot';
import { type Cache, cache } from '../store/cache.ts';
import type { Store } from '../store/records.ts';
import type { Marker } from '../store/schemas.ts';

// A young lock concerns the whole clone, and the next session may start in another worktree. So the expiry of the
// latest marker is also kept where every start can read it.

const latestExpiry = (store: Store): Cache<number> => cache(store, 'expires', v.number());

export function noteExpiry(store: Store, expires: number | undefined): void {
  const kept = latestExpiry(store);
  if (expires === kept.read()) return;
  if (expires === undefined) kept.forget();
  else kept.write(expires);
}

/** Whether something that the checks saw has since become debt by age alone. */
export function hasExpired(store: Store, { expires = Infinity }: Marker): boolean {
  return Date.now() >= Math.min(expires, latestExpiry(store).read() ?? Infinity);
}
