import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';

// The CLI believes that it is on macOS, and `ps` and `lsof` answer in the formats that their manual pages give.
// The pids are past any real one.

const AGENT = '5000001     1 204800   0.0 S+   ttys003  Fri Jan  1 09:00:00 2027 claude --resume';
const OTHERS = [
  '5000002     1  51200  87.5 Ss   ??       Fri Jan  1 09:05:00 2027 /opt/homebrew/bin/node server.js --title a=b',
  '5000003 5000002   1024   0.0 S    ??       Fri Jan  1 09:05:01 2027 /bin/sleep 600',
  '5000004     1      0   0.0 Z    ??       Fri Jan  1 09:05:02 2027 (defunct)',
  '5000005     1   2048   0.0 S    ??       Thu Dec 31 23:00:00 2026 /usr/bin/grep CLAUDE_CODE_SESSION_ID=mac',
  '5000006     1   2048   0.0 S    ??       Fri Jan  1 09:06:00 2027 /usr/bin/grep CLAUDE_CODE_SESSION_ID=mac',
];
const ENVIRONMENTS = [
  '5000002 /opt/homebrew/bin/node server.js --title a=b PWD=/Users/dev/My Project CLAUDE_CODE_SESSION_ID=mac TERM=xterm',
  '5000003 /bin/sleep 600',
  '5000004 (defunct) CLAUDE_CODE_SESSION_ID=mac',
  '5000006 /usr/bin/grep CLAUDE_CODE_SESSION_ID=mac TERM=xterm',
];

function onMac(world) {
  const repo = world.repo();
  repo.write({
    '../darwin.cjs': "Object.defineProperty(process, 'platform', { value: 'darwin' });",
    '../environments': `${ENVIRONMENTS.join('\n')}\n`,
    '../bin/ps': `#!/bin/sh
case "$*" in *-E*) file=environments ;; *) file=table ;; esac
case $1 in -p) grep -E "^ *($(echo "$2" | tr , '|')) " "${world.dir}/$file" ;; *) cat "${world.dir}/$file" ;; esac`,
    '../listening': 'p5000002\nf23\nn*:3000\nf24\nn[::1]:3000\nf25\nn127.0.0.1:9229\n',
    '../sockets': '',
    '../directories': '',
    '../bin/lsof': `#!/bin/sh
case "$*" in *LISTEN*) file=listening ;; *-U*) file=sockets ;; *cwd*) file=directories ;; *) exit 1 ;; esac
cat "${world.dir}/$file"`,
  });
  for (const tool of ['ps', 'lsof']) chmodSync(world.path('bin', tool), 0o755);
  const setTable = (rows) => repo.write({ '../table': `${rows.join('\n')}\n` });
  setTable([AGENT, ...OTHERS]);
  const mac = repo.with({ NODE_OPTIONS: `--require ${world.path('darwin.cjs')}` });
  return { mac, setTable, session: startSession(mac, { id: 'mac', pid: 5000001 }) };
}

test(
  'liveness follows the pid and its start time',
  inWorld((world) => {
    const { session, setTable } = onMac(world);
    assert.is(session.row().liveness, 'live');
    setTable([AGENT.replace('09:00:00', '09:30:00')]);
    assert.is(session.row().liveness, 'gone');
    setTable(OTHERS);
    assert.is(session.row().liveness, 'gone');
  }),
);

test(
  'ownership comes from the environment and not the arguments, with ports from lsof',
  inWorld((world) => {
    const { mac, setTable } = onMac(world);
    assert.equal(mac.findings(), {});
    setTable(OTHERS);
    const [{ count, items }] = mac.json('check').findings;
    assert.is(count, 2);
    assert.match(
      items.join('\n'),
      /^node: pid 5000002, port 3000 9229, 50 MB, 88% CPU, up .*\nsleep: pid 5000003, 1 MB/,
    );
  }),
);

test(
  'a ps that fails makes liveness and the check unknown',
  inWorld((world) => {
    const { mac, session } = onMac(world);
    session.hook('SessionEnd', { reason: 'clear' });
    mac.write({ '../bin/ps': '#!/bin/sh\necho "ps: Operation not permitted" >&2; exit 1' });
    assert.is(mac.findings().processes, 'unknown');
  }),
);

const reasons = (mac) => Object.fromEntries(mac.json('clean').processes.map(({ pid, reason }) => [pid, reason]));

test(
  'a connection that lsof shows spares the server, unless it comes from a leftover',
  inWorld((world) => {
    const { mac, setTable } = onMac(world);
    setTable(OTHERS);
    const tcp = (client) =>
      `p5000002\nf23\ntIPv4\nn*:3000\nf26\ntIPv4\nn127.0.0.1:3000->127.0.0.1:50000\np${client}\nf3\ntIPv4\nn127.0.0.1:50000->127.0.0.1:3000\n`;
    const unix = (client) => `p5000002\nf9\ntunix\nd0xa1\nn/tmp/socket\np${client}\nf3\ntunix\nd0xb2\nn->0xa1\n`;
    for (const sockets of [tcp, unix]) {
      mac.write({ '../sockets': sockets(5000005) });
      assert.equal(reasons(mac), { 5000002: 'connected', 5000003: 'connected' });
      mac.write({ '../sockets': sockets(5000003) });
      assert.equal(reasons(mac), { 5000002: 'proved', 5000003: 'proved' });
    }
  }),
);

test(
  'an application that the agent opened is spared, and an orphan whose environment is hidden is reported',
  inWorld((world) => {
    const { mac, setTable } = onMac(world);
    const [weekday, day, month, year, time] = new Date().toUTCString().replace(',', '').split(' ');
    const commands = {
      5000010: '/Applications/Visual Studio Code.app/Contents/MacOS/Electron',
      5000011: '/Library/Frameworks/Python.framework/Resources/Python.app/Contents/MacOS/Python job.py',
      5000012: '/bin/sleep 600',
      5000013: '/bin/sleep 601',
    };
    setTable(
      Object.entries(commands).map(
        ([pid, command]) => `${pid} 1 2048 0.0 S ?? ${weekday} ${month} ${day} ${time} ${year} ${command}`,
      ),
    );
    mac.write({
      '../environments': [5000010, 5000011]
        .map((pid) => `${pid} ${commands[pid]} CLAUDE_CODE_SESSION_ID=mac\n`)
        .join(''),
      '../directories': `p5000012\nfcwd\nn${mac.dir}\np5000013\nfcwd\nn/Users/dev\n`,
    });
    assert.equal(reasons(mac), { 5000010: 'application', 5000011: 'proved', 5000012: 'likely' });
  }),
);

test.run();
