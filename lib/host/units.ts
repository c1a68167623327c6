import bytes from 'bytes';
import ms from 'ms';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** `48h`, `5d`, `10 minutes`. A bare number is refused, because seconds, hours and days are all plausible. */
export function parseDuration(text: string): number {
  const trimmed = text.trim();
  if (trimmed === '0') return 0;
  if (/\d *M$/.test(trimmed))
    throw new Error('expected a clearer unit, since M could mean months or minutes, such as 30d or 10min');
  const value = /^[\d.]+ *[a-z]+$/i.test(trimmed) ? ms(trimmed as ms.StringValue) : undefined;
  if (value === undefined) throw new Error('expected a number and a unit, such as 90s, 10m, 48h or 5d');
  return value;
}

/** `512m`, `512MB`, `1.5 GiB` or a number of bytes. Units are powers of 1024, as in git. */
export function parseSize(text: string): number {
  const [, amount, unit] = /^(\d{1,15}(?:\.\d+)?) *(?:([kmgt])(?:i?b)?|b)?$/i.exec(text.trim()) ?? [];
  const value = amount ? bytes.parse(unit ? `${amount}${unit}b` : amount) : null;
  if (value === null) throw new Error('expected a size, such as 512m, 512MB or 2g');
  return value;
}

export function formatDuration(duration: number): string {
  return ms(Math.max(duration, SECOND));
}

export function formatAge(time: number): string {
  return `${formatDuration(Date.now() - time)} ago`;
}

export function formatSize(size: number): string {
  return bytes.format(size, { decimalPlaces: 1, unitSeparator: ' ' }) ?? `${size} B`;
}
