import { askEngines, leftBy, usedContainers } from '../../evidence/whose-container.ts';
import { counted } from '../../host/text.ts';
import { readRecord } from '../../store/records.ts';
import type { Check } from '../check.ts';
import { describeContainer } from '../describe-container.ts';
import { isKnownClear } from '../known-clear.ts';
import { ownedFinding } from '../owned-finding.ts';

export const containers: Check = {
  async run(context, { max = 0 }) {
    const { store, worktree, presences, answersFor } = context;
    const witnesses = {
      store,
      presences,
      timeline: await context.timeline(),
      inContainers: await context.inContainers(),
    };
    const users = presences
      .filter((presence) => presence.finished && answersFor(presence) && usedContainers(witnesses, presence.session))
      .map(({ session }) => session);
    if (users.every((session) => max === 0 && isKnownClear(context, 'containers', session))) return {};

    // An engine that has shown such a container before must answer now.
    const hadSome = readRecord(store, 'marker', worktree.id)?.findings.some(({ check }) => check === 'containers');
    const isSure = hadSome || users.some((session) => usedContainers(witnesses, session) === 'surely');
    const left = (await askEngines(isSure ? 'surely' : 'perhaps')).flatMap(
      (container) => users.map((session) => leftBy(witnesses, session, container)).find(Boolean) ?? [],
    );
    return ownedFinding(context, left, max, {
      summary: `${counted(left.length, 'running container')} that a session started`,
      items: left.map(({ container }) => describeContainer(container)),
      remedy:
        'Ask the user before stopping any. `git gate clean` lists what it would stop, and stops nothing. If they want it kept: `git gate ack containers -m WHY`.',
    });
  },
};
