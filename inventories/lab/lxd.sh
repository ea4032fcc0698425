#!/bin/bash
# The lab's inventory, read from LXD.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/../.." && pwd)
state=$checkout/.state
key=$state/lab/id_ed25519
if [[ ! -f $key ]] || ! farm=$("$checkout/scripts/lxd-inventory.sh" honeyfarm "$key" "$state/lab/known_hosts"); then
    echo 'This checkout has no running lab. Start one with "make up", or name another inventory with -i.' >&2
    exit 1
fi

jq --arg state "$state" --arg checkout "$checkout" '.all.vars = {
    honeyfarm_state_dir: $state,
    honeyfarm_build_dir: "\($checkout)/build",
    scaling_terraform_dir: "\($checkout)/terraform/lab"
}' <<<"$farm"
