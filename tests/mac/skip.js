// With `--import`, gives each test file the uvu in this folder.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  const isTest = specifier === 'uvu' && !context.parentURL.includes('/tests/mac/');
  return next(isTest ? new URL('uvu.js', import.meta.url).href : specifier, context);
}
