// A stand-in for Docker's client: `node engine.cjs DIRECTORY ARGS…`. Each container is a file in that directory.
const fs = require('node:fs');

const [directory, verb, ...args] = process.argv.slice(2);
const fileOf = (id) => `${directory}/${id}.json`;

/** Nothing, if it has been removed meanwhile. */
function read(id) {
  try {
    return JSON.parse(fs.readFileSync(fileOf(id), 'utf8'));
  } catch {
    return undefined;
  }
}

if (verb === 'ps') {
  const ids = fs.readdirSync(directory).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
  for (const id of ids) if (read(id)?.State.Running) console.log(id);
} else if (verb === 'container' && args[0] === 'inspect') {
  console.log(JSON.stringify(args.slice(1).flatMap((id) => read(id) ?? [])));
} else if (verb === 'stop') {
  const container = read(args[0]);
  fs.writeFileSync(
    `${fileOf(args[0])}~`,
    JSON.stringify({ ...container, State: { ...container.State, Running: false } }),
  );
  fs.renameSync(`${fileOf(args[0])}~`, fileOf(args[0]));
} else {
  process.exitCode = 125;
}
