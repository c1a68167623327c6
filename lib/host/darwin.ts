import { type OpenFile, openFiles, ports, service } from './darwin-lsof.ts';
import { groupOf, holdSnapshot, isNewcomer, list } from './darwin-ps.ts';
import type { Platform } from './platform.ts';
import { SECOND } from './units.ts';

/**
 * An application's helpers lie anywhere in its bundle. Python's interpreter and Xcode's command-line tools lie in
 * bundles too, and are no applications. A path runs on until a word that begins with a dash or a slash.
 */
const APPLICATION = /^\/(?:(?! [-/]).)*(?<!\/Python)\.app\/Contents\/(?!Developer\/)/;

const withPaths = (files: OpenFile[]): [number, string][] => files.map(({ pid, name }) => [pid, name]);
const openPaths: Platform['openPaths'] = async (pids) => withPaths(await openFiles(pids));

export const darwin: Platform = {
  // Start times are dates here, so they tell processes apart across boots by themselves.
  space: () => ({ machine: 'darwin', boot: 'darwin', namespace: 'darwin' }),
  isContained: () => false,
  startSlack: SECOND,
  hasOnePidSpace: true,
  touchesFiles: true,
  list,
  holdSnapshot,
  isNewcomer,
  groupOf,
  commandLines: async () => (await list()).map(({ pid, ppid, command }) => ({ pid, ppid, cmd: command() })),
  lostTerminal: async (pid) => (await openFiles([pid], '0')).some(({ name }) => name === '(revoked)'),
  isGraphical: (proc) => APPLICATION.test(proc.command().slice(0, 1024)),
  directories: async (pids) => new Map(withPaths(await openFiles(pids, 'cwd'))),
  openPaths,
  places: openPaths,
  writtenPaths: async (pids) =>
    withPaths(
      (await openFiles(pids)).filter(
        ({ type, access, isDeleted }) => type === 'REG' && /[wu]/.test(access) && !isDeleted,
      ),
    ),
  // There are no bind mounts here.
  mountPoints: () => [],
  ports,
  service,
};
