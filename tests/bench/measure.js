import { readFileSync, rmSync, writeFileSync } from 'node:fs';

/** These runs fill the caches, and are not counted. */
const WARM_UP = 3;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A shell holds the watch, since this process forks ever more slowly as it grows. */
const STOPWATCH = 'from=$EPOCHREALTIME; "$@"; code=$?; echo "$from $EPOCHREALTIME" >"$0"; exit $code';

function time(repo, [file, args, options]) {
  const log = repo.world.path('time.log');
  const result = repo.run('bash', ['--norc', '-c', STOPWATCH, log, file, ...args], options);
  const [from, to] = readFileSync(log, 'utf8').split(' ').map(Number);
  return { ...result, duration: (to - from) * 1000 };
}

/** The largest peak among the Node processes that the call starts, in MB; undefined if it starts none. */
function peakMemory(repo, [file, args, options]) {
  const [probe, log] = [repo.world.path('peak.cjs'), repo.world.path('peak.log')];
  // VmHWM and not getrusage, whose peak a child inherits from the process that forked it.
  const peak = "/VmHWM:\\s*(\\d+)/.exec(require('fs').readFileSync('/proc/self/status', 'utf8'))[1]";
  writeFileSync(
    probe,
    `process.on('exit', () => require('fs').appendFileSync(${JSON.stringify(log)}, ${peak} + '\\n'));`,
  );
  writeFileSync(log, '');
  repo.run(file, args, { ...options, env: { ...options?.env, NODE_OPTIONS: `--require ${probe}` } });
  const peaks = readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number);
  rmSync(log);
  return peaks.length > 0 ? Math.max(...peaks) / 1024 : undefined;
}

/**
 * Times whole processes, each run beside a `node -e 0` so that both see the same machine. `prepare` returns the
 * repository and the call, and `expect` makes sure that the path meant was the path taken.
 */
export async function measure({ prepare, expect = ({ code }) => code === 0 }, scene, runs) {
  const samples = [];
  for (let run = 0; run < WARM_UP + runs; run++) {
    const [repo, call] = await prepare(scene);
    const node = time(repo, [process.execPath, ['-e', '0']]).duration;
    const result = time(repo, call);
    if (!expect(result, scene)) throw new Error(`${call[1].join(' ')} gave ${JSON.stringify(result).slice(0, 600)}`);
    await scene.world.workersDone();

    if (run >= WARM_UP) samples.push({ node, duration: result.duration });
  }
  const node = median(samples.map((sample) => sample.node));
  // A machine's speed drifts, so each run is held against its own neighbour.
  const multiple = median(samples.map((sample) => sample.duration / sample.node));
  return { node, multiple, memory: peakMemory(...(await prepare(scene))) };
}
