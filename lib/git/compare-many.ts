import { ancestry, commonAncestor, readGraph } from './history.ts';
import { landings, type Standing } from './landed.ts';

/** Past this much history since the oldest fork, one branch at a time is no slower. */
const MAX_COMMITS = 20_000;

/** What `standing` would say of each commit, reading the history once. Says nothing where it is too long or not shared. */
export async function compareMany(
  commonDir: string,
  commits: string[],
  tips: string[],
): Promise<Map<string, Standing>> {
  const shared = await commonAncestor(commonDir, [...tips, ...commits]);
  const graph = shared && (await readGraph(commonDir, [...tips, ...commits, `^${shared}`], [`-n${MAX_COMMITS + 1}`]));
  if (!graph || graph.size > MAX_COMMITS) return new Map();
  const onBase = new Set(tips.flatMap((tip) => ancestry(graph, tip)));
  const landed = await landings({ commonDir }, commits, tips);
  return new Map(
    commits.map((commit) => {
      const onBranch = ancestry(graph, commit);
      const ahead = onBranch.filter((ancestor) => !onBase.has(ancestor)).length;
      return [commit, { ahead, behind: onBase.size - (onBranch.length - ahead), landed: landed.has(commit) }];
    }),
  );
}
