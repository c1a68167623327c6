import { type Credential, storedCredential } from '../../git/credential.ts';
import type { Target } from './target.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const HOW_TO_SIGN_IN =
  "Store a credential with git's credential helper, or set GIT_GATE_TOKEN and GIT_GATE_TOKEN_HOST.";

/** A token goes only to the one host, and port, that it is for. */
function tokensFor({ host, protocol }: URL, env: NodeJS.ProcessEnv): Credential[] {
  const hostOf = (text = ''): string | undefined => {
    const url = text.includes('://') ? text : `${protocol}//${text}`;
    return URL.canParse(url) ? new URL(url).host : undefined;
  };
  const tokens: [string | undefined, string, string | undefined][] = [
    [env.GIT_GATE_TOKEN_HOST, env.GIT_GATE_TOKEN_USER || 'x-access-token', env.GIT_GATE_TOKEN],
    // On a self-hosted forge, these variables hold that server's token.
    [env.GITHUB_SERVER_URL || 'github.com', 'x-access-token', env.GH_TOKEN || env.GITHUB_TOKEN],
    [env.GITLAB_HOST || env.CI_SERVER_URL || 'gitlab.com', 'oauth2', env.GITLAB_TOKEN],
  ];
  return tokens.flatMap(([meant, username, password]) =>
    password && hostOf(meant) === host ? { username, password: password.trim() } : [],
  );
}

/** What to try, in order, once a server has asked who is there. */
export async function* credentialsFor({ url, given }: Target, env = process.env): AsyncGenerator<Credential> {
  if (url.protocol !== 'https:' && !LOOPBACK.test(url.hostname))
    throw new Error('the server wants credentials, which are never sent in clear. Use its https:// URL.');
  if (given?.password) return yield given;
  yield* tokensFor(url, env);
  // Without git, or with a helper that hangs, there is simply no stored credential.
  const stored = await storedCredential(url, given?.username).catch(() => undefined);
  if (stored) yield stored;
  // Some hosts take a token in place of the name.
  if (given) yield given;
}
