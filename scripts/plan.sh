#!/bin/bash
# Say what the lab changes on this host.
# Usage: plan.sh [EXTRA-PACKAGE...]
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

mapfile -t missing < <(missing_packages "$@")

say "What honeyfarm changes on this host, where it has not already"
cat <<PLAN
    Debian packages  ${missing[*]:-none are missing}
    LXD daemon       started, and opened to $(id -un)
    In LXD           the pool and profile "honeyfarm", the NAT bridge $bridge (LXD turns IPv4 forwarding on),
                     two images, and privileged containers named honeyfarm-*
    Replaced         a lab that another checkout made, and nodes whose image is out of date
    Ports            8081-8083, 8090 and 8441-8443, on 127.0.0.1 only
    Files            .venv, .state and build in this checkout; $cache, and the caches of Go, uv and rattler beside it
    It is safe to interrupt and run again. "make down" removes all that was created in LXD.
PLAN
