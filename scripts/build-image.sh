#!/bin/bash
# Have Packer make the LXD image of the nodes, unless it is already made from these packages and roles.
# Usage: build-image.sh [--anew] [ALIAS [PACKER-OPTION...]]
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout"
lock_builds

anew=
[[ ${1-} != --anew ]] || { anew=yes && shift; }
name=${1:-honeyfarm}
key=$({ cat "$build_dir/manifest" && echo "${@:2}"; } | sha256sum | cut -c1-16)$(content_key packer playbooks/image.yml plugins \
    roles/{agent,decoy,decoy_image,image_scrub,key_custody,lab_site,loadbalancer,packages,pki,webserver})
built=$(image_key "$name")
[[ $built != "$key" || $anew ]] || exit 0

say "Building the node image with Packer"
delete_instance "$name-new-packer"
# The last good image stays until there is a new one. One with no other alias is what an interruption left.
delete_images "all(.aliases[]?; .name == \"$name-new\")"
packer build -only=lxd.node -var "key=$key" -var "name=$name-new" -var "build_dir=$build_dir" "${@:2}" packer
[[ -z $built ]] || lxc image alias delete "$name"
lxc image alias rename "$name-new" "$name"
delete_images '.aliases | length == 0'
