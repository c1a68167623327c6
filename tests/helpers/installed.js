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
