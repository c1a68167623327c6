import type { Config } from './load-config.ts';

/** A misspelt `never`, or a misspelt remote, must not fall back to publishing to origin. */
export function hasBrokenSharing({ brokenKeys }: Config): boolean {
  return brokenKeys.includes('gate.publish') || brokenKeys.includes('gate.remote');
}

export function mayPublish(config: Config): boolean {
  return config.publish !== 'never' && !hasBrokenSharing(config);
}
