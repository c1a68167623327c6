import { namesIn } from '../../lib/board/names.ts';
import { boardOfBranch, falseClaim, passesStrict } from '../../lib/board/strict.ts';
import type { Board } from '../../lib/board/types.ts';
import { quoted } from '../../lib/host/text.ts';
import { SECOND } from '../../lib/host/units.ts';
import { warn } from '../output.ts';
import { whyText } from '../render/cells.ts';
import { type NamedBoard, viewOf } from '../render/view.ts';
import type { BoardOptions } from './options.ts';
import { present, rowLimit, savePage } from './present.ts';
import { boardHere, type Read } from './read.ts';
import { boardsIn, nameOfRepo } from './read-many.ts';
import { type Reading, WATCH_INTERVAL, watch } from './watch.ts';

export interface StatusOptions extends BoardOptions {
  dir?: string[];
  branch?: string;
}

interface Status {
  reading: Reading;
  json: unknown;
  boards: Board[];
  /** Every repository could be read. */
  isWhole: boolean;
}

async function read({ dir = [], branch, json }: StatusOptions): Promise<Status> {
  const extent = json ? 'all' : 'recent';
  const named = (name: string, { workspace: { repo, refs, config }, board }: Read): NamedBoard => ({
    name: branch === undefined || dir.length > 0 ? name : `${name}, branch ${branch}`,
    board: branch === undefined ? board : boardOfBranch(board, branch, refs, config.remote),
    origin: { root: repo.root, isHere: dir.length === 0 },
  });
  if (dir.length === 0) {
    const here = await boardHere(extent);
    const only = named(nameOfRepo(here.workspace.repo), here);
    return { reading: (limit) => viewOf([only], limit), json: only.board, boards: [only.board], isWhole: true };
  }
  const outcomes = (await boardsIn(dir, extent)).map((outcome) =>
    'error' in outcome ? outcome : { path: outcome.path, ...named(outcome.name, outcome) },
  );
  const boards = outcomes.filter((outcome) => 'board' in outcome);
  const unread = outcomes.filter((outcome) => 'error' in outcome);
  return {
    reading: (limit) => viewOf(boards, limit, unread),
    json: {
      repositories: outcomes.map((one) => ({ path: one.path, ...('board' in one ? one.board : { error: one.error }) })),
    },
    boards: boards.map(({ board }) => board),
    isWhole: unread.length === 0,
  };
}

/** Whether the claim on a board of one branch holds. If it does not, this says why, as a CI log needs. */
function claimHolds(board: Board): boolean {
  const claim = falseClaim(board);
  if (claim) {
    const id = namesIn(board).shortId(claim.id);
    const what = `session ${id} declared ${claim.proposal} for ${quoted(claim.branch ?? '', 80)}`;
    warn(`git gate: ${what}, which does not hold: ${whyText(claim) || 'it was not found ready'}.`);
  }
  return !claim;
}

export async function showStatus(options: StatusOptions): Promise<number> {
  const { reading, json, boards, isWhole } = await read(options);
  await present(options, [reading], json);
  const passes = (board: Board): boolean => (options.branch === undefined || claimHolds(board)) && passesStrict(board);
  return isWhole && (!options.strict || boards.every(passes)) ? 0 : 1;
}

export function watchStatus(options: StatusOptions): Promise<never> {
  return watch(async () => {
    const { reading, json } = await read(options);
    savePage(options, [reading], (5 * WATCH_INTERVAL) / SECOND);
    return [reading, JSON.stringify(json)];
  }, rowLimit(options));
}
