import type { Container } from '../host/container-engine.ts';
import { plain } from '../host/text.ts';
import { formatDuration } from '../host/units.ts';

export function describeContainer({ engine, id, name, image, startedAt }: Container): string {
  return `${plain(name, 60)}: ${engine} ${id.slice(0, 12)}, image ${plain(image, 60)}, up ${formatDuration(Date.now() - startedAt)}`;
}
