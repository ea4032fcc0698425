#!/bin/bash
# Read the output of "iptables -S", and fail with the cure if Docker's rules would cut the lab off.
# Usage: check-forwarding.sh SUBNET
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

rules=$(cat)
grep -qx -- '-P FORWARD DROP' <<<"$rules" && grep -q -- '^-N DOCKER' <<<"$rules" || exit 0
grep -qE -- "^-A (FORWARD|DOCKER-USER) (-i $bridge |-s ${1//./\\.} )?-j ACCEPT$" <<<"$rules" && exit 0

die "Docker makes this host drop forwarded packets, so the lab could reach neither itself nor Debian." \
    "Let the lab's bridge through (until the next boot), then run make again:" \
    "  sudo iptables -I DOCKER-USER -i $bridge -j ACCEPT" \
    "  sudo iptables -I DOCKER-USER -o $bridge -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT"
