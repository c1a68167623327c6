/** As root, namespaces need no user namespace around them. */
export const UNSHARE = process.getuid() === 0 ? [] : ['--user', '--map-root-user'];

/** Runs a program with the repository's .git read-only, as Codex's sandbox has it. */
export function withReadOnlyGit(repo, file, args, options) {
  if (process.platform === 'darwin') {
    const gitDir = repo.git('rev-parse', '--path-format=absolute', '--git-common-dir');
    const profile = `(version 1)(allow default)(deny file-write* (subpath ${JSON.stringify(gitDir)}))`;
    return repo.run('sandbox-exec', ['-p', profile, file, ...args], options);
  }
  const script =
    'dir=$(git rev-parse --git-common-dir) && mount --bind "$dir" "$dir" && mount -o remount,ro,bind "$dir" && exec "$@"';
  return repo.run('unshare', [...UNSHARE, '--mount', 'sh', '-c', script, 'sh', file, ...args], options);
}

/** Runs a program that cannot see the host's processes. Linux only. */
export function withOwnPids(repo, file, args, options) {
  return repo.run('unshare', [...UNSHARE, '--pid', '--fork', '--mount-proc', file, ...args], options);
}
