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

find_gate() {
  [ -x "$node" ] || node=$(command -v node) || { report 'Node was not found'; exit 0; }
  [ -f "$cli" ] || cli=$(command -v git-gate) || { report 'git-gate was not found'; exit 0; }
}

if [ "$1" = -- ]; then
  shift
  find_gate
  exec "$node" "$cli" "$@"
fi

call_gate() {
  GIT_GATE_LAUNCHED_IN=. "$node" "$cli" hook "$1" "$2"
  case $? in 0 | 2) ;; *) report "git gate crashed in $1 $2" ;; esac
}

exec 2>/dev/null
# A start or an end is never skipped, so Node can read its payload first-hand.
case $3 in
start | end)
  if [ -x "$node" ] && [ -f "$cli" ]; then
    call_gate "$@"
    exit 0
  fi
  ;;
esac

# Where the shell is bash, it matches characters several times slower than bytes.
locale=$LC_ALL
LC_ALL=C
payload=$(head -c @PAYLOAD_LIMIT@)

# The gate leaves rules for each session, under its id, that say which events change nothing.
# This only looks them up: where it finds none, or reads the payload wrongly, Node decides.
set -f
IFS=\"
after=
for word in $payload; do
  case $after:$word in
  :session_id | :sessionId | :conversation_id) after=key ;;
  key:*) after=colon ;;
  colon:*) break ;;
  esac
done
IFS=' '
case $after:$word in
colon:*/*) ;;
colon:*)
  [ -f "$private/state/skip/$word" ] && {
    read -r agent
    while read -r kind verdict text; do
      [ "$kind" = "$3" ] || continue
      case $payload in *"$text"*) ;; *) continue ;; esac
      case $verdict in skip) ;; run) break ;; *) kill -0 "$verdict" || break ;; esac
      echo "$3" 1<>"$private/state/beats/$word"
      echo 1<>"$private/fired/$agent.$3"
      exit 0
    done
  } <"$private/state/skip/$word"
  ;;
esac

find_gate
LC_ALL=$locale
printf %s "$payload" | call_gate "$@"
exit 0
