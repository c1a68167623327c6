import * as v from 'valibot';
import { parseChecked } from './disk.ts';
import { pathOf } from './layout.ts';
import type { Store } from './records.ts';
import type { Session } from './schemas.ts';

// What a clone remembers between one publish and the next.

type Place = Pick<Store, 'commonDir' | 'disk'>;

/** How the last publish went. `at` is when it began, and `failure` is why the remote did not get it. */
const Outcome = v.object({ at: v.number(), remote: v.string(), failure: v.optional(v.string()) });
export type Outcome = v.InferOutput<typeof Outcome>;

const fileOf = ({ commonDir }: Place, name: 'outcome' | 'followed'): string => pathOf(commonDir, 'publishing', name);

export function lastOutcome(place: Place): Outcome | undefined {
  return parseChecked(Outcome, place.disk.read(fileOf(place, 'outcome')));
}

export function saveOutcome(place: Place, outcome: Outcome): void {
  place.disk.write(fileOf(place, 'outcome'), JSON.stringify(outcome));
}

/** A push or a sync shows the team every session so far. Each of them then publishes what becomes of it. */
export function followSessions(place: Place): void {
  place.disk.write(fileOf(place, 'followed'), String(Date.now()));
}

/** For a remote that has no ledger, so that no session connects to it only to learn that again. */
export function followNoSession(place: Place): void {
  place.disk.remove(fileOf(place, 'followed'));
}

export function followedTest(place: Place): (session: Pick<Session, 'started'>) => boolean {
  const until = Number(place.disk.read(fileOf(place, 'followed')));
  return ({ started }) => started <= until;
}
