/** As root, namespaces need no user namespace around them. */
export const UNSHARE = process.getuid() === 0 ? [] : ['--user', '--map-root-user'];

/** Runs a program with the repository's .git mounted read-only, as Codex's sandbox has it. */
export function withReadOnlyGit(repo, file, args, options) {
  const script =
    'dir=$(git rev-parse --git-common-dir) && mount --bind "$dir" "$dir" && mount -o remount,ro,bind "$dir" && exec "$@"';
  return repo.run('unshare', [...UNSHARE, '--mount', 'sh', '-c', script, 'sh', file, ...args], options);
}

/** Runs a program that cannot see the host's processes. */
export function withOwnPids(repo, file, args, options) {
  return repo.run('unshare', [...UNSHARE, '--pid', '--fork', '--mount-proc', file, ...args], options);
}
