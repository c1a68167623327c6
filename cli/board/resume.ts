import { ADAPTERS } from '../../lib/agents/list.ts';
import { rowNamed } from '../../lib/board/names.ts';
import { plain } from '../../lib/host/text.ts';
import { planResume } from '../../lib/morning/plan-resume.ts';
import { warn } from '../output.ts';
import { runGoverned } from '../run-governed.ts';
import { boardHere } from './read.ts';

export async function resumeNamed(name: string, answer?: string): Promise<number> {
  const { workspace, board } = await boardHere('recent');
  const launching = await planResume(workspace.store, rowNamed(board, name, 'session'), ADAPTERS, answer);
  warn(`git gate: working in ${plain(launching.cwd, 1000)}`);
  return runGoverned(launching);
}
