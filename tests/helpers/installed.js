import { StandIn } from './stand-in.js';

/** A stand-in whose hooks go through the commands that `git gate init` installed in `main`. */
export class Installed extends StandIn {
  constructor(main, repo = main, options = {}) {
    super(repo, options);
    this.hooks = JSON.parse(main.read('.claude/settings.local.json')).hooks;
  }

  hookCall(event, fields, env) {
    const [, , options] = super.hookCall(event, fields, env);
    return ['/bin/sh', ['-c', this.hooks[event][0].hooks[0].command], options];
  }
}

/** A repository that has run `init`, and a way to start sessions in it or in one of its worktrees. */
export function wired(world, ...flags) {
  const repo = world.repo();
  repo.gate('init', '--agent', 'claude', ...flags);
  const open = (where = repo, { source, ...options } = {}) => {
    const session = new Installed(repo, where, options);
    const { context, reply } = session.hook('SessionStart', { source: source ?? 'startup' });
    return Object.assign(session, { inherited: context, notice: reply?.systemMessage });
  };
  return { repo, open };
}
