import { type Operation, operationIn } from '../../git/operation.ts';
import { countCommits } from '../../git/run.ts';
import { counted } from '../../host/text.ts';
import type { Check, CheckContext, Outcome } from '../check.ts';

function waysOut(operation: Operation): string {
  return operation === 'bisect'
    ? 'Go on with `git bisect good` or `git bisect bad`, or leave it with `git bisect reset`.'
    : `Finish it with \`git ${operation} --continue\` or, if the user agrees, back out with \`git ${operation} --abort\`.`;
}

async function find({ repo, refs }: CheckContext): Promise<Outcome['finding']> {
  const halfDone = await operationIn(repo);
  if (halfDone)
    return { count: 1, limit: 0, summary: `a ${halfDone} is half done`, items: [], remedy: waysOut(halfDone) };

  const { branch, head } = refs;
  const count = head && !branch ? await countCommits(repo, [head, '--not', '--branches', '--remotes', '--tags']) : 0;
  if (count === 0) return undefined;
  return {
    count,
    limit: 0,
    summary: `${counted(count, 'commit is', 'commits are')} on no branch (limit 0)`,
    items: [],
    remedy: `Give them one: \`git branch NAME ${head?.slice(0, 12)}\`.`,
  };
}

export const operation: Check = {
  async run(context) {
    const finding = await find(context);
    if (!finding || !context.inUse) return { finding };
    return { notices: [{ count: finding.count, summary: `${finding.summary}, in use by an open session` }] };
  },
};
