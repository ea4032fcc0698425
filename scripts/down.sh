#!/bin/bash
# Remove from LXD all that carries our mark, whichever checkout made it, and nothing else.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

if command -v lxd >/dev/null; then
    "$checkout/scripts/start-lxd.sh"
    farms=$(our_instances | jq -r 'map(.config["user.honeyfarm.farm"] // empty | select(startswith("honeyfarm") | not)) | unique | join(", ")')
    [[ -z $farms ]] || die "the farm $farms shares the lab's pool and bridge. Remove it first, with terraform destroy in its project."
    say "Removing the lab's instances, images, profile, bridge and pool"
    our_instances | jq -r '.[].name' | xargs -r lxc delete --force
    delete_images true
    for kind in profiles networks storage-pools; do
        for name in $(lxd_list $kind | jq -r --arg mark "$mark" '.[] | select(.config[$mark] == "true") | .name'); do
            lxc query --request DELETE "/1.0/$kind/$name" ||
                die "something that honeyfarm did not make uses \"$name\". Move it, then run make down again:" \
                    "$(lxc query "/1.0/$kind/$name" | jq -r '.used_by[]')"
        done
    done
fi
rm -rf "$lab_state" "$key_variable"
