# shellcheck shell=bash
# Names and helpers that the lab's scripts share.

set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
lab_state=$checkout/.state/lab
key_variable=$checkout/terraform/lab/key.auto.tfvars
# A project that installed the collection builds into a folder of its own.
build_dir=${HONEYFARM_BUILD_DIR:-$checkout/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/honeyfarm
bridge=honeyfarm0
# The LXD setting that marks a thing as ours. Instances inherit it from our profile.
mark=user.honeyfarm.managed
export checkout build_dir lab_state key_variable cache bridge mark
export PATH=$checkout/.venv/bin:$PATH:/usr/sbin:/sbin CHECKPOINT_DISABLE=1

say() { printf '==> %s\n' "$*"; }

die() {
    printf 'honeyfarm: %s\n' "$@" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Print the Debian packages that the host lacks, of those that the lab needs and those given.
missing_packages() {
    local package wanted=(acl ca-certificates curl debian-archive-keyring iproute2 jq mmdebstrap openssh-client python3-venv sqop)
    # A snap of LXD brings its own helpers.
    [[ $(command -v lxd) == /snap/* ]] || wanted+=(lxd dnsmasq-base nftables)
    for package in "${wanted[@]}" "$@"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
    done
}

# Wait for any other run of this script to end, and keep the next waiting: they would use the same container.
lock_builds() {
    mkdir -p "$cache"
    exec 9>"$cache/$(basename "$0").lock"
    flock --nonblock 9 || { say "Waiting for another build" && flock 9; }
}

lxd_answers() { timeout 20 lxc query local:/1.0 &>/dev/null; }

# Print, as a JSON array, all of LXD's instances, images, networks, profiles or storage-pools.
lxd_list() { lxc query "/1.0/$1?recursion=1"; }

# Print, as a JSON array, the instances that we made.
our_instances() { lxd_list instances | jq --arg mark "$mark" 'map(select(.expanded_config[$mark] == "true"))'; }

# Print one digest of the names and contents of all files under the given paths of the checkout.
content_key() {
    (cd "$checkout" && find "$@" -type f ! -name '*.pyc' -print0 | LC_ALL=C sort -z | xargs -0 sha256sum) |
        sha256sum | cut -c1-16
}

# Print the content key of our image with this alias, or nothing when there is no such image.
image_key() {
    lxd_list images | jq -r --arg alias "$1" '
        .[] | select(any(.aliases[]?; .name == $alias))
        | .properties["honeyfarm.key"]
            // error("the LXD image \($alias) is not ours. Give it another name: lxc image alias rename \($alias) NAME")'
}

# Delete our images that the jq condition selects.
delete_images() {
    lxd_list images | jq -r ".[] | select(.properties[\"honeyfarm.key\"] and ($1)) | .fingerprint" |
        xargs -r lxc image delete
}

wait_for_network() {
    # A virtual machine takes commands only once its agent runs.
    for _ in {1..120}; do
        ! lxc exec "$1" -- true </dev/null 2>/dev/null || break
        sleep 1
    done
    lxc exec "$1" -- timeout 60 sh -c 'until ip -4 route | grep -q ^default; do sleep 0.2; done' </dev/null ||
        die "$1 got no address. Let DHCP and DNS from the bridge $bridge through this host's firewall."
}

# Delete the instance with this name if it is ours. Someone else's stays, and LXD then refuses the name to us.
delete_instance() {
    our_instances | jq -r --arg name "$1" '.[].name | select(. == $name)' | xargs -r lxc delete --force
}
