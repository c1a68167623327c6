import { MAX_LEDGER_BYTES, MAX_LEDGER_NOTES, TOO_MANY_BYTES, TOO_MANY_NOTES } from '../../ledger/notes.ts';
import { inflateFirst } from './native-pako.ts';

// isomorphic-git inflates whatever a pack holds, and a few kilobytes of pack can stand for gigabytes.

/** The notes, and the trees of two levels of fan-out. */
export const MAX_OBJECTS = MAX_LEDGER_NOTES + 2 ** 16;

const OFS_DELTA = 6;
const REF_DELTA = 7;

/** The pack in an upload-pack response: band 1 of its pkt-lines. */
function packIn(response: Buffer): Buffer {
  const pack = Buffer.allocUnsafe(response.length);
  let size = 0;
  for (let at = 0; at < response.length; ) {
    const header = response.toString('latin1', at, at + 4);
    if (!/^[0-9a-f]{4}$/i.test(header)) throw new Error("the server's answer is not in git's protocol");
    const end = at + Math.max(4, Number.parseInt(header, 16));
    if (end > at + 4 && response[at + 4] === 1) size += response.copy(pack, size, at + 5, end);
    at = end;
  }
  return pack.subarray(0, size);
}

/** A size as packs write it: seven bits a byte, the lowest first. Returns it and where it ends. */
function readSize(bytes: Buffer, from: number, firstBits = 7): [number, number] {
  let at = from;
  let size = bytes.readUInt8(at) % 2 ** firstBits;
  for (let shift = firstBits; bytes.readUInt8(at++) & 0x80; shift += 7)
    size += (bytes.readUInt8(at) & 0x7f) * 2 ** shift;
  return [size, at];
}

/** Stops as soon as it is past the limit. */
function unpackedSize(pack: Buffer, count: number): number {
  let total = 0;
  for (let index = 0, at = 12; index < count; index++) {
    const type = (pack.readUInt8(at) >> 4) & 7;
    const [size, end] = readSize(pack, at, 4);
    total += size;
    if (!(total <= MAX_LEDGER_BYTES)) break;
    const data = type === OFS_DELTA ? readSize(pack, end)[1] : end + (type === REF_DELTA ? 20 : 0);
    const { result, used } = inflateFirst(pack.subarray(data), size || 1);
    // A delta opens with the size of its base, then that of its result.
    if (type === OFS_DELTA || type === REF_DELTA) total += readSize(result, readSize(result, 0)[1])[0];
    at = data + used;
  }
  return total;
}

/** Throws if the objects in an upload-pack response are more, or add up to more, than a ledger may. */
export function checkPackLimits(response: Buffer): void {
  const pack = packIn(response);
  if (pack.length < 12) throw new Error('the server offers a ledger and did not send it. Try again.');
  const count = pack.readUInt32BE(8);
  if (count > MAX_OBJECTS) throw new Error(TOO_MANY_NOTES);
  let size: number;
  try {
    size = unpackedSize(pack, count);
  } catch (cause) {
    throw new Error('the server sent a pack that is damaged or cut short. Try again.', { cause });
  }
  if (!(size <= MAX_LEDGER_BYTES)) throw new Error(TOO_MANY_BYTES);
}
