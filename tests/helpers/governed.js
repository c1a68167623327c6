import { startSession } from './stand-in.js';

/** A governed session on the branch `feature`, which has `commits` commits of its own. */
export function governed(world, { commits = 1 } = {}) {
  const repo = world.repo();
  repo.git('config', 'gate.govern', 'true');
  repo.git('switch', '-q', '-c', 'feature');
  const session = startSession(repo);
  for (let count = 0; count < commits; count++) repo.commit({ [`work-${count}.txt`]: 'x' });
  return { repo, session };
}

export function standing(session) {
  const { state, proposal, ready } = session.row();
  return [state, proposal, ready];
}
