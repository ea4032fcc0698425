#!/bin/bash
# Tell Terraform about the profile, its bridge, and the image with the alias $1.
set -euo pipefail

profile=honeyfarm
if ! fingerprint=$(lxc query "/1.0/images/aliases/$1" | jq -r .target); then
    echo "LXD has no image called \"$1\", or is not running. \"make image\" starts LXD and builds the image." >&2
    exit 1
fi
network=$(lxc profile device get "$profile" eth0 network)
subnet=$(lxc network get "$network" ipv4.address)

jq --null-input --arg fingerprint "$fingerprint" --arg profile "$profile" --arg network "$network" \
    --arg subnet "$subnet" '$ARGS.named'
