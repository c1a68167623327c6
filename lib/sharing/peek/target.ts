import { unescape as percentDecode } from 'node:querystring';
import type { Credential } from '../../git/credential.ts';
import { LEDGER_REF } from '../../git/refs.ts';

export const WITH_A_CLONE = `in a clone, run \`git fetch origin +${LEDGER_REF}:${LEDGER_REF}\` and \`git gate status\`.`;

export interface Target {
  /** With no credentials in it, and so fit to print. */
  url: URL;
  /** What the URL held before its `@`. */
  given?: Credential;
}

/** What was typed, less anything that could be a secret. A password may hold any character, even a `/` or an `@`. */
export function printable(text: string): string {
  return text.replace(/^([a-z][a-z+]*:\/\/)?.*@/is, '$1').replace(/[?#].*/s, '');
}

/** Throws, in words that repeat no credentials, for anything but a plain HTTP(S) URL. */
export function parseTarget(text: string): Target {
  const ssh = /^(?:git\+)?(?:ssh|git):\/\/([^/:]+)(?::\d+)?\/(.*)$|^([^/:]+):(?!\/\/)\/?(.*)$/.exec(printable(text));
  if (ssh) {
    const https = `https://${ssh[1] ?? ssh[3]}/${ssh[2] ?? ssh[4]}`;
    throw new Error(`peek reads over HTTP(S) only, not SSH. Try ${https}, or ${WITH_A_CLONE}`);
  }
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url)
    throw new Error('not an http:// or https:// URL. For a repository on this machine, run `git gate status` in it.');
  // With such a character in its password, a URL names another host than the one that was meant.
  if (url.search || url.hash || url.pathname.includes('@'))
    throw new Error('a URL cannot have "?", "#", or "@" after its host. Percent-encode them, in a password too.');

  const given = { username: percentDecode(url.username), password: percentDecode(url.password) };
  return {
    url: new URL(url.origin + url.pathname.replace(/\/+$/, '')),
    given: url.username || url.password ? given : undefined,
  };
}
