import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { readText } from '../host/files.ts';

// The installed Claude Code's version, from where and how it is installed. The gate never runs it.

/** npm keeps the version in a manifest near the program. Claude Code's own installer and Homebrew put it in the path. */
function versionAt(program: string): string | undefined {
  const manifest = [dirname(program), dirname(dirname(program))]
    .map((directory) => readText(join(directory, 'package.json')))
    .find((text) => text?.includes('"@anthropic-ai/claude-code'));
  const pattern = manifest ? /"version": *"([\d.]+)/ : /\/(?:versions|claude-code[^/]*)\/(\d+\.\d+\.\d+)(?:\/|$)/;
  return pattern.exec(manifest ?? program)?.[1];
}

/** Whether every `claude` that is installed is known to be this version or later. Nothing, if none is found. */
export function isClaudeAtLeast(least: string, home: string): boolean | undefined {
  const programs = [...(process.env.PATH ?? '').split(delimiter), join(home, 'local')]
    .map((directory) => join(directory, 'claude'))
    .filter((path) => path.startsWith('/') && existsSync(path));
  if (programs.length === 0) return undefined;
  return programs.every(
    (path) => (versionAt(realpathSync(path)) ?? '').localeCompare(least, 'en', { numeric: true }) >= 0,
  );
}
