import { gitFailure, resolveName, tryGit, type Where } from './run.ts';

/** The settings that match `pattern` in a file of a commit, by their keys in lower case. None if it has no such file. */
export async function committedConfig(
  where: Where,
  commit: string,
  path: string,
  pattern: string,
): Promise<Record<string, string>> {
  const blob = await resolveName(where, `${commit}:${path}`);
  if (!blob) return {};
  const args = ['config', '-z', '--no-includes', '--blob', blob, '--get-regexp', pattern];
  const result = await tryGit(where, args);
  // Git exits 1 both when no key matches and when the file does not parse.
  if (result.code > 1 || result.stderr.includes('error: '))
    throw new Error(`the base's ${path} cannot be read: ${gitFailure(args, result).message}`);
  return Object.fromEntries(
    [...result.stdout.toString().matchAll(/([^\0\n]+)\n?([^\0]*)\0/g)].map(([, key, value]) => [key, value]),
  );
}
