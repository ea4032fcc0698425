#!/bin/bash
# The nodes that main.tf made. Before its first apply there are none.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
project=$(dirname "$here")
outputs=$("${TERRAFORM:-terraform}" -chdir="$here" output -json 2>/dev/null) || {
    echo "Terraform gives no outputs in $here. Run \"make init\"." >&2
    exit 1
}

farm='{"_meta": {"hostvars": {}}}'
if HONEYFARM_NAME=$(jq -er .inventory.value.name <<<"$outputs"); then
    AWS_REGION=$(jq -r .inventory.value.region <<<"$outputs")
    export HONEYFARM_NAME AWS_REGION ANSIBLE_DEPRECATION_WARNINGS=false
    farm=$(ansible-inventory --list --inventory "$project/collections/ansible_collections/honeyfarm/deploy/inventories/aws")
fi
# Only our own variables pass: a script's text is trusted as templates, and anyone who can tag an instance wrote the rest.
jq --arg here "$here" --arg key "$project/.state/id_ed25519" '
    walk(.__ansible_unsafe? // .)
    | ._meta.hostvars[] |= with_entries(select(.key | startswith("aws_") | not))
    | if any(.. | strings; test("\\{[{%]")) then "A tag of a node holds a template.\n" | halt_error else . end
    | (.[].hosts | arrays) |= sort
    | .all.vars = {scaling_terraform_dir: $here, ansible_ssh_private_key_file: $key}' <<<"$farm"
