// Takes uvu's place on a Mac, where it counts the tests that need Linux as skipped.
import * as uvu from 'uvu';
import { NEEDS_LINUX } from './needs-linux.js';

function skipping(suite) {
  const add = (name, body) => (NEEDS_LINUX.some((start) => name.startsWith(start)) ? suite.skip : suite)(name, body);
  return Object.assign(add, suite);
}

export const test = skipping(uvu.test);
export const suite = (...args) => skipping(uvu.suite(...args));
