#!/bin/bash
# Make this checkout's SSH key, and clear away a lab that another checkout made.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

if [[ ! -f $lab_state/id_ed25519.pub ]]; then
    install --directory --mode 700 "$checkout/.state" "$lab_state"
    rm -f "$lab_state/id_ed25519"
    ssh-keygen -q -t ed25519 -N '' -C honeyfarm-lab -f "$lab_state/id_ed25519"
fi
key=$(<"$lab_state/id_ed25519.pub")
mkdir -p "$(dirname "$key_variable")"
echo "ssh_public_key = \"$key\"" >"$key_variable"

# A lab is known by its key: nodes that trust another are of no use to this checkout.
mapfile -t stale < <(our_instances | jq -r --arg key "$key" \
    '.[] | select(.config["user.honeyfarm.farm"] == "honeyfarm" and (.config["user.honeyfarm.ssh_key"] | . and . != $key)) | .name')
if ((${#stale[@]})); then
    say "Removing another checkout's lab: ${stale[*]}"
    lxc delete --force "${stale[@]}"
fi
