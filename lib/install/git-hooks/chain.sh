#!/bin/sh
# Written by `git gate init`, removed by `git gate uninstall`. Runs the hook that was here before, then the gate's.
hook=@NAME@
common=$(dirname "$0")/..
before=$common/hooks-before-gate/$hook
input=
[ $hook = pre-push ] && input=$(cat)
replay() { [ -z "$input" ] || printf '%s\n' "$input"; }

if [ -x "$before" ]; then
  replay | "$before" "$@"
elif [ "${0##*/}" = $hook ] && [ -d "$common/lfs/objects" ] && command -v git-lfs >/dev/null; then
  # Git LFS does not install its hook over another, and without it a push leaves the large files behind.
  replay | git lfs $hook "$@"
fi
status=$?
[ $status != 0 ] && [ $hook = pre-push ] && exit $status

# Another hook may be a link to this one.
case ${0##*/} in $hook | $hook.*) ;; *) exit $status ;; esac
if [ -f "$common/gate-git-hooks/$hook" ]; then
  replay | /bin/sh "$common/gate-git-hooks/$hook" "$@" || exit
fi
# Lines that are added below still run.
[ $status = 0 ] || exit $status
