import { StandIn } from './stand-in.js';

const nextTick = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11);

/** A stand-in whose hooks go through the commands that `git gate init` installed in `main`. */
export class Installed extends StandIn {
  constructor(main, repo = main, options = {}) {
    super(repo, options);
    this.hooks = JSON.parse(main.read('.claude/settings.local.json')).hooks;
  }

  /** These hooks are quicker than a tick of the clock that stamps files. What a test does around them must not share one. */
  hook(event, fields, env) {
    if (event === 'PreToolUse' || event === 'UserPromptSubmit') nextTick();
    const result = super.hook(event, fields, env);
    if (event === 'PostToolUse' || event === 'Stop') nextTick();
    return result;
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
