import { fetch, getRemoteInfo2, type HttpClient, init, readBlob, readTree, type ServerRef } from 'isomorphic-git';
import { FileSystem } from 'isomorphic-git/models';
import { memfs } from 'memfs';
import { RefTable, SYMBOLIC } from '../../git/ref-table.ts';
import { LEDGER_REF, type Refs } from '../../git/refs.ts';
import {
  isNotePath,
  MAX_LEDGER_BYTES,
  noteIdAt,
  readNote,
  TOO_MANY_BYTES,
  TOO_MANY_NOTES,
} from '../../ledger/notes.ts';
import { branchNamer } from '../../ledger/pushed-branch.ts';
import { MAX_NOTE_BYTES } from '../../ledger/records.ts';
import type { Others } from '../../store/team-notes.ts';
import { ADVERTISEMENT_TYPE, type Connection, connect } from './http.ts';
import { checkPackLimits, MAX_OBJECTS } from './pack-limits.ts';
import { type Target, WITH_A_CLONE } from './target.ts';

export const PEEKED_REMOTE = 'origin';

/** What a server says of a repository. */
export interface Peeked {
  /** Absent if it has no ledger. */
  ledger?: Others;
  /** Its branches, as a clone would have fetched them from `PEEKED_REMOTE`. */
  refs: Refs;
}

type Memory = Pick<Parameters<typeof readTree>[0], 'fs' | 'gitdir' | 'cache'>;

/** isomorphic-git speaks the protocol, and the connection alone touches the network. */
function clientFor({ advertisement, uploadPack }: Connection): HttpClient {
  return {
    async request({ url, body }) {
      const request: Uint8Array[] = [];
      for await (const chunk of body ?? []) request.push(chunk);
      const answer = body ? await uploadPack(Buffer.concat(request)) : advertisement;
      if (body) checkPackLimits(answer);
      const stream = (async function* () {
        yield answer;
      })();
      return {
        url,
        statusCode: 200,
        statusMessage: 'OK',
        headers: { 'content-type': ADVERTISEMENT_TYPE },
        body: stream,
      };
    },
  };
}

/** isomorphic-git's fetch fails where HEAD names no branch, as in many a bare repository. So it is shown this. */
function ledgerOnly(tip: string, capabilities: string[]): Buffer {
  const line = (text: string): string => `${(text.length + 5).toString(16).padStart(4, '0')}${text}\n`;
  const head = line(`${tip} HEAD\0${capabilities.join(' ')}`);
  return Buffer.from(`${line('# service=git-upload-pack')}0000${head}${line(`${tip} ${LEDGER_REF}`)}0000`);
}

async function readLedger(memory: Memory, tip: string, signal: AbortSignal): Promise<Others> {
  const ledger: Others = { records: [], unreadable: [], failures: [] };
  const texts = new Map<string, string | undefined>();
  let entries = 0;
  let bytes = 0;
  const walk = async (oid: string, directory: string): Promise<void> => {
    for (const entry of (await readTree({ ...memory, oid })).tree) {
      signal.throwIfAborted();
      // One tree or blob can be named any number of times, so the pack's size is no bound on these.
      if (++entries > MAX_OBJECTS) throw new Error(TOO_MANY_NOTES);
      if (bytes > MAX_LEDGER_BYTES) throw new Error(TOO_MANY_BYTES);
      const path = directory + entry.path;
      if (entry.type === 'tree' && /^([0-9a-f]{2}\/){1,19}$/.test(`${path}/`)) await walk(entry.oid, `${path}/`);
      if (entry.type !== 'blob' || !isNotePath(path)) continue;
      if (!texts.has(entry.oid)) {
        const { blob } = await readBlob({ ...memory, oid: entry.oid });
        texts.set(entry.oid, blob.length > MAX_NOTE_BYTES ? undefined : Buffer.from(blob).toString());
      }
      const text = texts.get(entry.oid);
      bytes += text?.length ?? 0;
      const content = readNote(path, text);
      if (typeof content === 'string') ledger.unreadable.push({ ref: LEDGER_REF, id: noteIdAt(path), why: content });
      else ledger.records.push(content);
    }
  };
  await walk(tip, '');
  return ledger;
}

function asFetched(advertised: ServerRef[]): Refs {
  const renamed = (ref: string): string => ref.replace(/^(refs\/heads\/)?/, `refs/remotes/${PEEKED_REMOTE}/`);
  const values = new Map<string, string>();
  for (const { ref, oid, target } of advertised) {
    if (ref.startsWith('refs/heads/')) values.set(renamed(ref), oid);
    if (ref === 'HEAD' && target) values.set(renamed(ref), SYMBOLIC + renamed(target));
  }
  return { tips: RefTable.of(values) };
}

/** Fetches the tip of the ledger, and nothing else, into memory. */
export async function peekAt(target: Target, signal: AbortSignal): Promise<Peeked> {
  const connection = await connect(target, signal);
  const url = target.url.href;
  const { capabilities, refs = [] } = await getRemoteInfo2({ http: clientFor(connection), url, protocolVersion: 1 });
  if ((capabilities['object-format'] ?? 'sha1') !== 'sha1')
    throw new Error(`peek cannot read a SHA-256 repository. Instead, ${WITH_A_CLONE}`);
  const tip = refs.find(({ ref }) => ref === LEDGER_REF)?.oid;
  const fetched = asFetched(refs);
  if (!tip) return { refs: fetched };

  // Wrapped once here, or each of the calls below would wrap it again.
  const memory: Memory = { fs: new FileSystem(memfs().fs) as unknown as Memory['fs'], gitdir: '/ledger', cache: {} };
  await init({ ...memory, bare: true });
  const flags = Object.keys(capabilities).filter((name) => capabilities[name] === true);
  const http = clientFor({ ...connection, advertisement: ledgerOnly(tip, flags) });
  await fetch({ ...memory, http, url, ref: LEDGER_REF, singleBranch: true, depth: 1 });
  const ledger = await readLedger(memory, tip, signal);
  const records = ledger.records.map(branchNamer(fetched, PEEKED_REMOTE));
  return { refs: fetched, ledger: { ...ledger, records } };
}
