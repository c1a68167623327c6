import type { Credential } from '../../git/credential.ts';
import { codeOf, messageOf } from '../../host/errors.ts';
import { formatSize } from '../../host/units.ts';
import { credentialsFor, HOW_TO_SIGN_IN } from './credentials.ts';
import { printable, type Target } from './target.ts';

const MAX_DOWNLOAD_BYTES = 64 * 1024 * 1024;
const MAX_REDIRECTS = 3;
const DISCOVERY = '/info/refs?service=git-upload-pack';
export const ADVERTISEMENT_TYPE = 'application/x-git-upload-pack-advertisement';

/** A repository that has let us in. */
export interface Connection {
  /** Its refs and capabilities, in version 0 of git's protocol. */
  advertisement: Buffer;
  uploadPack(request: Buffer): Promise<Buffer>;
}

async function bodyOf(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_DOWNLOAD_BYTES)
      throw new Error(`the server sent more than the limit of ${formatSize(MAX_DOWNLOAD_BYTES)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function refusal(status: number, tried: boolean): Error {
  if (status === 401)
    return new Error(`the server ${tried ? 'refused the credentials' : 'wants credentials'}. ${HOW_TO_SIGN_IN}`);
  const hint = [403, 404].includes(status) ? '. Check the URL, and that you may read the repository.' : '';
  return new Error(`the server answered HTTP ${status}${hint}`);
}

/** A repository may be renamed, or move to HTTPS. Whether another server can be trusted is for the user to say. */
function redirected(from: URL, location: string): URL {
  const to = new URL(location, from.href + DISCOVERY);
  const path = to.pathname.replace(/\/info\/refs$/, '');
  if (path !== to.pathname && to.host === from.host && [from.protocol, 'https:'].includes(to.protocol))
    return new URL(to.origin + path);
  throw new Error(
    `the server redirects to ${printable(to.origin + path)}. If that is the repository, peek at it there.`,
  );
}

/** Credentials are sent only after the server has asked for them, and redirects are followed by hand. */
export async function connect(target: Target, signal: AbortSignal, redirects = 0): Promise<Connection> {
  let credential: Credential | undefined;
  const send = (path: string, body?: Buffer): Promise<Response> => {
    const basic = credential && Buffer.from(`${credential.username}:${credential.password}`).toString('base64');
    const headers = {
      // Some hosts speak git's protocol only to a client that calls itself git.
      'user-agent': 'git/git-gate',
      ...(basic && { authorization: `Basic ${basic}` }),
      ...(body && { 'content-type': 'application/x-git-upload-pack-request' }),
    };
    const init = { method: body ? 'POST' : 'GET', body, headers, signal, redirect: 'manual' } as const;
    return fetch(target.url.href.replace(/\/$/, '') + path, init).catch(({ cause, message }: Error) => {
      throw new Error(`cannot reach the server: ${codeOf(cause) ?? (cause ? messageOf(cause) : message)}`);
    });
  };

  let response = await send(DISCOVERY);
  if (response.status === 401) {
    for await (credential of credentialsFor(target)) {
      await response.body?.cancel();
      response = await send(DISCOVERY);
      if (response.status !== 401) break;
    }
  }
  if (!response.ok) {
    await response.body?.cancel();
    const location = response.status < 400 && redirects < MAX_REDIRECTS && response.headers.get('location');
    if (location) return connect({ ...target, url: redirected(target.url, location) }, signal, redirects + 1);
    throw refusal(response.status, credential !== undefined);
  }
  if (!response.headers.get('content-type')?.startsWith(ADVERTISEMENT_TYPE))
    throw new Error("the server does not speak git's smart HTTP protocol there. Use the URL that you would clone.");
  return {
    advertisement: await bodyOf(response),
    async uploadPack(request) {
      const answer = await send('/git-upload-pack', request);
      if (!answer.ok) throw refusal(answer.status, credential !== undefined);
      return bodyOf(answer);
    },
  };
}
