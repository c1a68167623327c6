import { rmSync, symlinkSync } from 'node:fs';
import { Installed } from '../helpers/installed.js';
import { sessionRecord, teamRecords, writeLedger } from '../helpers/team-ledger.js';
import { HOUR, World } from '../helpers/world.js';

/** A path with no target is timed only at the sizes that have all rows. */
export const SIZES = {
  new: { label: 'new', hasAllRows: true },
  team: { label: '10k', records: 10_000, worktrees: 100, hasAllRows: true },
  huge: { label: '100k', records: 100_000, worktrees: 100 },
  busy: { label: 'busy', worktrees: 9, calls: 250 },
  refs: { label: 'refs', refs: 5000 },
  moved: { label: 'moved', landed: 50 },
  files: { label: 'files', files: 100_000 },
  processes: { label: 'procs', processes: 2000 },
  newer: { label: 'newer', processes: 2000, isNewer: true },
  temp: { label: 'temp', temp: 10_000 },
};

/** With BENCH_PACKAGE, its `git-gate` is that tarball's, as a user would get it. */
export function benchWorld(options) {
  const world = new World(undefined, options);
  if (!process.env.BENCH_PACKAGE) return world;
  world.run('tar', ['-xzf', process.env.BENCH_PACKAGE]);
  rmSync(world.path('bin/git-gate'));
  symlinkSync(world.path('package/dist/git-gate'), world.path('bin/git-gate'));
  return world;
}

function addFiles(repo, count) {
  const entries = Array.from({ length: count }, (_, index) => `M 100644 :1 src/${index % 1000}/file-${index}.txt\n`);
  const input = `blob\nmark :1\ndata 2\nx\n\ncommit refs/heads/main\ncommitter Test User <test@example.com> now\ndata 5\nFiles\nfrom refs/heads/main^0\n${entries.join('')}\n`;
  repo.run('git', ['fast-import', '--quiet', '--date-format=now'], { input });
  repo.git('reset', '-q', '--hard');
  // Files as new as the index are compared by content at every status, until the index is written again.
  repo.run('sh', ['-c', 'sleep 1.1; git update-index --force-write-index --refresh']);
}

/** So many branches of the remote, and as many tags, packed as a clone has them. */
function addRefs(repo, count) {
  const create = (index) => `create refs/remotes/origin/topic/${index} HEAD\ncreate refs/tags/v${index} HEAD\n`;
  repo.run('git', ['update-ref', '--stdin'], {
    input: Array.from({ length: count }, (_, index) => create(index)).join(''),
  });
  repo.git('pack-refs', '--all');
}

/** Others land so many commits, which the clone fetches and does not pull. */
function moveBase(main, remote, count) {
  const other = main.world.clone(remote, 'other');
  for (let index = 0; index < count; index++) other.commit({ [`src/${index % 7}/file.txt`]: String(index) });
  other.git('push', '-q');
  main.git('-c', 'fetch.unpackLimit=1', 'fetch', '-q');
}

/** A tenth of the records are this clone's own sessions, and the rest are fetched from 199 other clones. */
function addRecords(main, remote, count) {
  const { clone, id: worktree } = main.marker();
  const at = Date.now() - HOUR;
  const own = Array.from({ length: count / 10 }, (_, index) =>
    sessionRecord({
      clone,
      worktree,
      id: `past-${index}`,
      at: at - index,
      ended: at - index,
      state: 'idle',
      governed: false,
    }),
  );
  writeLedger(main, [...main.notes(), ...own], 'refs/notes/gate');
  writeLedger(remote, teamRecords({ records: count - own.length, clones: 199 }), 'refs/notes/gate');
  main.git('fetch', '-q');
}

/** One turn of so many tool calls, and as many again in a turn that is still going. */
function keepBusy(agent, calls) {
  const tool = { tool_name: 'Bash', tool_input: { command: 'npm test -- tests/unit 2>&1 | tail -20' } };
  const [, [, before], options] = agent.hookCall('PreToolUse', tool);
  const [, [, after]] = agent.hookCall('PostToolUse', tool);
  const script = 'for _ in $(seq $0); do for hook in "$2" "$3"; do printf %s "$1" | sh -c "$hook"; done; done';
  const turn = () => {
    agent.prompt();
    agent.shell.run('sh', ['-c', script, String(calls), options.input, before, after], { env: options.env });
  };
  turn();
  agent.declare('ask', '-m', 'Which one?');
  agent.stop();
  turn();
}

/** A clone that is set up and governed, on a branch one commit ahead, with a green marker. */
export function buildScene(world, { records, worktrees = 0, calls, refs, landed, files, processes, temp }) {
  if (temp) {
    world.run('sh', ['-c', `mkdir tmp && cd tmp && seq ${temp} | xargs touch`]);
    world.env.TMPDIR = world.path('tmp');
  }
  const remote = world.remote();
  const main = world.clone(remote, 'clone');
  if (files) addFiles(main, files);
  if (refs) addRefs(main, refs);
  main.gate('init', '--agent', 'claude', '--govern');
  main.git('switch', '-q', '-c', 'feature');
  main.commit({ 'work.txt': 'x' });
  main.gate('end');
  if (landed) moveBase(main, remote, landed);
  if (records) addRecords(main, remote, records);
  const trees = Array.from({ length: worktrees }, (_, index) => main.worktree(`tree-${index}`));
  for (const tree of trees) tree.gate('end');
  // Nine other agents are at work.
  for (const tree of trees.slice(0, 9)) {
    const agent = new Installed(main, tree);
    agent.start();
    if (calls) keepBusy(agent, calls);
  }
  main.gate('sync');
  if (processes)
    world.run('sh', [
      '-c',
      `for _ in $(seq ${processes}); do env -i GATE_TEST_WORLD="$GATE_TEST_WORLD" sleep 36000 & done >/dev/null 2>&1`,
    ]);
  rmSync(world.path('remote.git.seed'), { recursive: true });
  return { world, main, remote };
}
