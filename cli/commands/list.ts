import type { Command } from '../command.ts';
import { ack } from './ack.ts';
import { check } from './check.ts';
import { clean } from './clean.ts';
import { completion } from './completion.ts';
import { declare } from './declare.ts';
import { doctor } from './doctor.ts';
import { drop } from './drop.ts';
import { end } from './end.ts';
import { hook } from './hook.ts';
import { init } from './init.ts';
import { log } from './log.ts';
import { peek } from './peek.ts';
import { restore } from './restore.ts';
import { resume } from './resume.ts';
import { run } from './run.ts';
import { show } from './show.ts';
import { start } from './start.ts';
import { status } from './status.ts';
import { sweep } from './sweep.ts';
import { sync } from './sync.ts';
import { trust } from './trust.ts';
import { uninstall } from './uninstall.ts';
import { worker } from './worker.ts';

/** Each also needs a place and an example in help.ts. */
export const COMMANDS: Command[] = [
  init,
  status,
  start,
  end,
  check,
  run,
  declare,
  ack,
  log,
  show,
  resume,
  drop,
  sync,
  peek,
  sweep,
  restore,
  clean,
  trust,
  doctor,
  uninstall,
  completion,
  hook,
  worker,
];
