import { splitTips } from './base.ts';
import { ancestry, commonAncestor, readGraph } from './history.ts';
import { compareWithTrunks } from './landed.ts';
import { type Standing, standingIn } from './standing.ts';

/** Past this much history since the oldest fork, one branch at a time is no slower. */
const MAX_COMMITS = 20_000;

/** What `standing` would say of each commit, reading the history once. Says nothing where it is too long or not shared. */
export async function compareMany(
  commonDir: string,
  commits: string[],
  tips: string[],
): Promise<Map<string, Standing>> {
  const copies = splitTips(tips).onBase;
  const shared = await commonAncestor(commonDir, [...copies, ...commits]);
  const graph = shared && (await readGraph(commonDir, [...copies, ...commits, `^${shared}`], [`-n${MAX_COMMITS + 1}`]));
  if (!graph || graph.size > MAX_COMMITS) return new Map();
  const onBase = new Set(copies.flatMap((tip) => ancestry(graph, tip)));
  const comparison = await compareWithTrunks(commonDir, commits, tips);
  return new Map(
    commits.map((commit) => {
      const onBranch = ancestry(graph, commit);
      const ahead = onBranch.filter((ancestor) => !onBase.has(ancestor)).length;
      return [commit, standingIn(comparison, commit, { ahead, behind: onBase.size - (onBranch.length - ahead) })];
    }),
  );
}
