#!/bin/sh
# Written by `git gate init`, removed by `git gate uninstall`. It always exits 0, except as the second form.
#   . gate-hook    an agent's hook, with its payload on stdin and the arguments AGENT EVENT KIND GIT-DIRECTORY
#   gate-hook -- ARGUMENTS...    any command of git gate, whatever PATH holds
[ "$GIT_GATE" = 0 ] && exit 0
node=@NODE@
cli=@CLI@
case $1 in --) private=${0%/*}/gate ;; *) private=$4/gate ;; esac

report() {
  mkdir -p "$private" && printf '%s\tlauncher\t%s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$1" >"$private/launcher.log"
} 2>/dev/null

# An upgrade may move Node or the gate. What PATH has instead may be a version manager's shim, so it is run as it is.
run_gate() {
  if [ -x "$node" ] && [ -f "$cli" ]; then
    GIT_GATE_LAUNCHER=@VERSION@ "$node" "$cli" "$@"
  elif [ -f "$cli" ] && command -v node >/dev/null; then
    node "$cli" "$@"
  elif command -v git-gate >/dev/null && { [ -x "$node" ] || command -v node >/dev/null; }; then
    PATH=$PATH:${node%/*} git-gate "$@"
  else
    if [ -x "$node" ]; then report 'git-gate was not found'; else report 'Node was not found'; fi
    cat >/dev/null
  fi
}

if [ "$1" = -- ]; then
  shift
  run_gate "$@"
  exit
fi

call_gate() {
  export GIT_GATE_LAUNCHED_IN=.
  run_gate hook "$1" "$2"
  case $? in 0 | 2) ;; *) report "git gate crashed in $1 $2" ;; esac
}

exec 2>/dev/null
# A start or an end never waits, and a trace shows every hook. Node reads those payloads first-hand.
case $3:$GIT_GATE_DEBUG in
start:* | end:* | *:1)
  call_gate "$@"
  exit 0
  ;;
esac

# Where the shell is bash, it matches characters several times slower than bytes.
locale=$LC_ALL
LC_ALL=C
payload=$(head -c @PAYLOAD_LIMIT@)
front=$payload
[ ${#payload} -gt 65536 ] && front=$(printf %.@KEPT_BYTES@s "$payload")

# The session's id counts only at the top level, before any nested value could pose as it.
set -f
IFS=\"
seen=
for word in $front; do
  case $seen:$word in
  :*) seen=brace ;;
  brace:session_id | brace:sessionId | brace:conversation_id) seen=key ;;
  brace:*[[{]*) break ;;
  key:*) seen=colon ;;
  colon:*) break ;;
  esac
done
IFS=' '

# Whoever needs a session's timeline must read every hook that waits, so Node takes them in before they are many.
has_room() {
  set +f
  set -- "$1"/*
  [ $# -lt @MAX_DEFERRED@ ]
}

# The gate leaves rules for each session that say which hooks can wait. This only looks them up, and notes such a hook
# in a file of its own. With no rule, or if the file cannot be made, Node decides.
case $seen:$word in
colon:*/*) ;;
colon:*)
  [ -f "$private/store/rules/$word" ] && {
    read -r agent
    while read -r kind verdict text; do
      [ "$kind" = "$3" ] || continue
      case $verdict in
      run) case $payload in *"$text"*) break ;; *) continue ;; esac ;;
      defer) ;;
      *) kill -0 "$verdict" || break ;;
      esac
      has_room "$private/store/events/$word" || break
      [ "$3" = result ] && front=
      set -C
      [ -g "$4" ] && umask 077
      printf %.@KEPT_BYTES@s "$front" >"$private/store/events/$word/$3.$$" || break
      echo 1<>"$private/fired/$agent.$3"
      exit 0
    done
  } <"$private/store/rules/$word"
  ;;
esac

set +C
LC_ALL=$locale
printf %s "$payload" | call_gate "$@"
exit 0
