#!/bin/bash
# Run playbooks/build.yml on a builder container, which keeps its compilers and their cache between runs.
# Usage: build-packages.sh [ANSIBLE-OPTION...]
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout"
lock_builds

builder=honeyfarm-builder
base=$(image_key honeyfarm-base)

say "Building the packages that have changed"
# Only a builder that finished its last run is used again: an interrupted one may hold half a package.
if our_instances | jq -e --arg name "$builder" --arg base "$base" \
    'any(.name == $name and .status == "Stopped" and .config["user.honeyfarm.idle"] == $base)' >/dev/null; then
    lxc config unset "$builder" user.honeyfarm.idle
    lxc start "$builder"
else
    delete_instance "$builder"
    lxc launch --quiet --profile honeyfarm honeyfarm-base "$builder" </dev/null
fi
wait_for_network "$builder"

trap 'exit 130' INT
status=0
ansible-playbook --inventory inventories/builder playbooks/build.yml \
    --extra-vars "$(jq --null-input --arg honeyfarm_build_dir "$build_dir" '$ARGS.named')" "$@" || status=$?
lxc stop --force "$builder"
lxc config set "$builder" "user.honeyfarm.idle=$base"
exit $status
