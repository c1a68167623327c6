import { listedNames } from '../../lib/board/names.ts';
import { print } from '../output.ts';
import { boardHere } from './read.ts';

/** For the shell's completion, which must print no error. */
export async function completeName(begun: string): Promise<number> {
  try {
    const { board } = await boardHere('local');
    print(
      listedNames(board)
        .filter((name) => name.startsWith(begun))
        .join('\n'),
    );
    return 0;
  } catch {
    return 1;
  }
}
