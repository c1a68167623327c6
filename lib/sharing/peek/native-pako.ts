import { deflateSync, inflateSync } from 'node:zlib';

// The build gives isomorphic-git this in place of pako, which takes 25 times as long as Node's zlib to inflate a note.

/** Inflates the stream at the start of `bytes`, and tells how many of them that took. */
export function inflateFirst(bytes: Uint8Array, maxOutputLength?: number): { result: Buffer; used: number } {
  const { buffer, engine } = inflateSync(bytes, { info: true, maxOutputLength, chunkSize: 1024 }) as unknown as {
    buffer: Buffer;
    engine: { bytesWritten: number };
  };
  return { result: buffer, used: engine.bytesWritten };
}

/** Only for a stream that is pushed whole. Its size has been held to the limits by then. */
class Inflate {
  result?: Buffer;
  strm = { avail_in: 0 };

  push(bytes: Uint8Array): boolean {
    const { result, used } = inflateFirst(bytes);
    this.result = result;
    this.strm.avail_in = bytes.length - used;
    return true;
  }
}

export default { Inflate, inflate: inflateSync, deflate: deflateSync };
