import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir, uptime } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// What a test's world needs on a Mac, real or simulated.

export const IS_REAL_MAC = process.platform === 'darwin';
/** Whether every world is a Mac. On Linux, tests/mac/run.js asks for that. */
export const ON_MAC = IS_REAL_MAC || process.env.GATE_TEST_MAC === '1';

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

export const AS_DARWIN = `--require ${JSON.stringify(beside('as-darwin.cjs'))}`;

const SETSID = `#!/usr/bin/perl
require POSIX;
exit if getpgrp == $$ && fork;
POSIX::setsid();
exec @ARGV or die "setsid: $ARGV[0]: $!\\n";
`;
/** Takes Linux's `script -qec COMMAND FILE`. Apple's has other flags, and refuses a socket as its input. */
const SCRIPT = '#!/bin/sh\ncat | /usr/bin/script -q "$3" /bin/sh -c "$2"\n';
const SLEEP = `#include <stdlib.h>
#include <time.h>
int main(int count, char **words) {
  double seconds = atof(words[count - 1]);
  struct timespec span = { seconds, (seconds - (long)seconds) * 1e9 };
  return nanosleep(&span, NULL);
}`;

/** A copy of Apple's `sleep` would keep Apple's signature, so a real Mac builds its own, once. */
function ownSleep() {
  const path = join(tmpdir(), 'git-gate-test-sleep');
  if (!existsSync(path)) {
    execFileSync('cc', ['-x', 'c', '-o', `${path}.${process.pid}`, '-'], { input: SLEEP });
    renameSync(`${path}.${process.pid}`, path);
  }
  return path;
}

/** Here `sleep` stands for a program that the user installed, whose environment shows. Apple's is `/bin/sleep`. */
export function furnishMac(bin) {
  const script = (name, text) => writeFileSync(join(bin, name), text, { mode: 0o755 });
  script('setsid', SETSID);
  copyFileSync(IS_REAL_MAC ? ownSleep() : '/bin/sleep', join(bin, 'sleep'));
  if (IS_REAL_MAC) return script('script', SCRIPT);
  // One boot time for the whole world, so that a start time never moves to the next second.
  script('ps', readFileSync(beside('ps.pl'), 'utf8').replace('@BOOT@', String(Date.now() / 1000 - uptime())));
  symlinkSync('/bin/bash', join(bin, 'sh'));
}
