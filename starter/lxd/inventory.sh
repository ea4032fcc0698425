#!/bin/bash
# The nodes that main.tf made. Before its first apply there are none.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
project=$(dirname "$here")
outputs=$("${TERRAFORM:-terraform}" -chdir="$here" output -json 2>/dev/null) || {
    echo "Terraform gives no outputs in $here. Run \"make init\"." >&2
    exit 1
}

output() { jq -er ".$1 // empty" <<<"$outputs"; }

farm='{"_meta": {"hostvars": {}}}'
if name=$(output inventory.value.name); then
    farm=$("$project/collections/ansible_collections/honeyfarm/deploy/scripts/lxd-inventory.sh" \
        "$name" "$project/.state/id_ed25519" "$project/.state/known_hosts" "$(output inventory.value.remote)")
fi
jq --arg here "$here" --arg address "$(output virtual_address.value)" \
    '.all.vars = {scaling_terraform_dir: $here, haproxy_virtual_address: $address}' <<<"$farm"
