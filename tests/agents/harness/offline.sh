#!/bin/sh
# Usage: offline.sh COMMAND [ARG...]
# The agents' telemetry switches are promises. A network namespace with only loopback is a guarantee,
# but making one takes root.
set -eu

if [ "$(id -u)" -ne 0 ]; then
  exec "$@"
fi
exec unshare --net sh -c 'ip link set lo up && exec "$@"' offline "$@"
