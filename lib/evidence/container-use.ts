import { readdirSync } from 'node:fs';
import { attempt } from '../host/errors.ts';
import type { Mark } from '../store/schemas.ts';

// Whether a tool call starts containers, by the text of its payload. No engine is asked about a session that has not.

/** Where a command begins in a JSON payload: under its key, as a shell's `-c`, or after an operator or a keyword. */
const KEY = String.raw`(?:command|cmd)\\?"\s?:\s?\\?"`;
const COMMAND = String.raw`(?:${KEY}|-l?c(?: |\\?",\s?)\\?["']|[;&|(]|\\n|\b(?:if|do|then|else) )\s*`;
const WRAPPERS = String.raw`(?:(?:sudo|env|exec|nohup|setsid|xargs|time|timeout \w+|-\w+|\w+=[^\s"]*) ){0,8}`;
const STARTS = String.raw`\s(?:[^"&|;]{0,300}?\s)?(?:run|up|start|restart|play)\b`;
const RUNS_ENGINE = new RegExp(
  `${COMMAND}${WRAPPERS}(?:[\\w./-]{0,200}/)?(?:docker|podman|devcontainer)(?:-compose)?${STARTS}`,
);
const RUNS_SCRIPT = new RegExp(
  String.raw`${COMMAND}${WRAPPERS}(?:\.?/?(?:bin|scripts?)/|\./|(?:make|just|task|mise|npm|pnpm|yarn|bun|sh|bash)\s)`,
);

/** Whether the project at `root` shows that its scripts may start containers. */
export function hasContainerFiles(root: string): boolean {
  return (attempt(() => readdirSync(root)) ?? []).some((name) =>
    /^(docker-)?compose\b.*\.ya?ml$|^(Docker|Container)file$|^docker$/.test(name),
  );
}

export function containerUse(payload: string, hasFiles: () => boolean): Mark['containers'] {
  // The cheap tests come first: each of the long patterns takes half a millisecond to compile.
  if (/docker|podman|devcontainer/.test(payload) && RUNS_ENGINE.test(payload)) return 'surely';
  return hasFiles() && RUNS_SCRIPT.test(payload) ? 'perhaps' : undefined;
}
