import { readJson, removeFile, writeText } from '../host/files.ts';
import { stateDir } from './layout.ts';

function sentinel(commonDir: string, topic: string): string {
  return stateDir(commonDir, 'told', encodeURIComponent(topic));
}

export function wasTold(commonDir: string, topic: string, items: string[]): boolean {
  const told = new Set(readJson<string[]>(sentinel(commonDir, topic)));
  return items.every((item) => told.has(item));
}

/** True the first time a topic comes up, and again whenever one of `items` was not among those told last. */
export function tellOnce(commonDir: string, topic: string, items = ['told']): boolean {
  try {
    if (wasTold(commonDir, topic, items)) return false;
    writeText(sentinel(commonDir, topic), JSON.stringify(items));
  } catch {
    // Saying it twice is better than not at all.
  }
  return true;
}

export function forgetTold(commonDir: string, topic: string): void {
  removeFile(sentinel(commonDir, topic));
}
