import { fileURLToPath } from 'node:url';
import { boardHere } from '../../cli/board/read.ts';
import { dismiss } from '../../lib/board/dismissals.ts';
import { listedNames, rowNamed } from '../../lib/board/names.ts';
import { readRecord } from '../../lib/store/records.ts';
import { transact } from '../../lib/store/transaction.ts';

// Calls the board's library in a process of its own, inside a test's world.

const CALLS = {
  names: ({ board }) => listedNames(board),
  dismiss: ({ workspace, board }, name) => dismiss(workspace, [rowNamed(board, name)]),
  amend: ({ workspace: { store } }, id, fields) =>
    transact(store, (transaction) => transaction.put({ ...readRecord(store, 'session', id), ...fields })),
};

const SELF = fileURLToPath(import.meta.url);

export function call(repo, name, ...args) {
  const { code, stdout, stderr } = repo.run(process.execPath, [
    '--import',
    import.meta.resolve('tsx'),
    SELF,
    name,
    JSON.stringify(args),
  ]);
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

if (process.argv[1] === SELF) {
  const result = await CALLS[process.argv[2]](await boardHere(), ...JSON.parse(process.argv[3]));
  console.log(JSON.stringify(result ?? null));
}
