import { type LaunchContext, type Obstacle, obstacleIf } from '../../agents/setup.ts';
import { type Clone, shown } from '../clone.ts';
import { readUserFile } from '../user-file.ts';
import { type Agent, reaches } from './hook-file.ts';
import { extensionsIn } from './json-text.ts';

/** The gate edits such files as they are, but an agent that is strict about JSON drops them whole. */
function syntaxObstacles(clone: Clone, { format }: Agent, path: string): Obstacle[] {
  if ('plugin' in format) return [];
  const unread = extensionsIn(readUserFile(path) ?? '').filter((extension) => !format.reads?.includes(extension));
  const finding = `it cannot read ${shown(clone, path)}, which has ${unread.join(' and ')}`;
  return obstacleIf(unread.length > 0, finding, 'Save the file as plain JSON.');
}

/** What keeps the hooks that a worktree has from firing, for an agent started at this site. */
export function obstaclesAt(clone: Clone, agent: Agent, context: LaunchContext): Obstacle[] {
  const paths = [...new Set(Object.values(context.files))];
  if (paths.length > 0)
    return [...paths.flatMap((path) => syntaxObstacles(clone, agent, path)), ...agent.obstacles(context)];
  const scope = agent.topOnly?.includes('local') ? ' --user' : '';
  return obstacleIf(
    reaches(clone, agent, context.root),
    'started in a subdirectory, it reads none of the hooks',
    `Start it in ${context.root}, or run \`git gate init --agent ${agent.name}${scope}\`.`,
  );
}
