#!/bin/bash
# Have Packer make the LXD image honeyfarm, unless it is already made from these packages and roles.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout"
lock_builds

key=$(content_key build/manifest packer playbooks/image.yml plugins \
    roles/{agent,decoy,decoy_image,image_scrub,lab_site,loadbalancer,packages,pki,webserver})
built=$(image_key honeyfarm)
[[ $built != "$key" || ${1-} == --anew ]] || exit 0

say "Building the node image with Packer"
delete_instance honeyfarm-packer
# The last good image stays until there is a new one. One with neither alias is what an interruption left.
delete_images 'all(.aliases[]?; .name != "honeyfarm" and .name != "honeyfarm-base")'
packer build -var "key=$key" -var alias=honeyfarm-new packer
delete_images 'any(.aliases[]?; .name == "honeyfarm")'
lxc image alias rename honeyfarm-new honeyfarm
