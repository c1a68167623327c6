import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Every name, mode and byte under a directory, apart from what git and the ledger change by themselves. */
export function snapshot(directory) {
  const names = readdirSync(directory, { recursive: true }).filter(
    (name) => !/(^|\/)(objects|index|gate|logs|refs)(\/|$)|^bin\//.test(name),
  );
  return Object.fromEntries(
    names.map((name) => {
      const path = join(directory, name);
      const file = lstatSync(path);
      const content = file.isFile() ? readFileSync(path, 'latin1') : file.isSymbolicLink() ? readlinkSync(path) : '';
      return [name, `${file.mode.toString(8)} ${content}`];
    }),
  );
}

/** A PATH with the gate, Node, git and the system's tools, and with none of this machine's agents. */
export function pathWithoutAgents(world) {
  const script =
    'for tool in node git sh bash cat head date mkdir env sleep; do ln -s "$(command -v $tool)" "$1"; done';
  world.run('sh', ['-c', script, 'sh', world.bin]);
  return { PATH: world.bin };
}
