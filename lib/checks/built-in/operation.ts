import { type Operation, operationIn, operationTimes } from '../../git/operation.ts';
import { countCommits } from '../../git/run.ts';
import { counted } from '../../host/text.ts';
import type { Check, CheckContext, Outcome } from '../check.ts';

function waysOut(operation: Operation): string {
  return operation === 'bisect'
    ? 'Go on with `git bisect good` or `git bisect bad`, or leave it with `git bisect reset`.'
    : `Finish it with \`git ${operation} --continue\` or, if the user agrees, back out with \`git ${operation} --abort\`.`;
}

/** One that no session is known to have begun or carried on is in the next agent's way, and is not its to finish. */
async function halfDone({ repo, timeline, owedBy }: CheckContext, operation: Operation): Promise<Outcome['finding']> {
  const { whose } = await timeline();
  const owner = operationTimes(repo)
    .map((time) => whose(time, repo))
    .find((one) => one && !one.unsure);
  if (owner) owedBy(owner.session.id);
  const doubt = owner ? '' : "It may be a person's, so leave it as it is unless the user says otherwise. If they do: ";
  return { count: 1, limit: 0, summary: `a ${operation} is half done`, items: [], remedy: doubt + waysOut(operation) };
}

async function find(context: CheckContext): Promise<Outcome['finding']> {
  const { repo, refs } = context;
  const operation = await operationIn(repo);
  if (operation) return halfDone(context, operation);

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
