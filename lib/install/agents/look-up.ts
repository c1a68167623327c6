import { readFileSync } from 'node:fs';
import { parse as parseJson } from 'jsonc-parser/lib/esm/main.js';
import { parse as parseToml } from 'smol-toml';
import { field } from '../../agents/payload.ts';

/** A value in an agent's own JSON or TOML settings. A file that is missing or unreadable holds nothing. */
export function lookUp(path: string, ...keys: string[]): unknown {
  try {
    const text = new TextDecoder().decode(readFileSync(path));
    return keys.reduce<unknown>(field, path.endsWith('.toml') ? parseToml(text) : parseJson(text));
  } catch {
    return undefined;
  }
}
