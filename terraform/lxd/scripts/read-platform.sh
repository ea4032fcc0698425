#!/bin/bash
# Tell Terraform about the cluster, the profile's network and the image.
# Usage: read-platform.sh REMOTE PROFILE IMAGE
set -euo pipefail

remote=$1

fail() {
    echo "$1" >&2
    exit 1
}

ask() { lxc query "$remote:/1.0$1"; }

server=$(ask '' | jq -e 'select(.auth == "trusted")') ||
    fail "The LXD remote \"$remote\" does not answer, or does not trust this client. See \"lxc remote list\". For the lab, run \"make lxd\"."
# "lxc query" reads the default project, whichever the other commands use.
lxc project list "$remote:" --format csv | grep '^default (' >/dev/null ||
    fail "lxc points at another project of \"$remote\". Run: lxc project switch $remote:default"
fingerprint=$(ask "/images/aliases/$3" | jq -r .target) ||
    fail "LXD has no image called \"$3\". \"make image\" builds it, and \"lxc image copy\" takes it to a remote."
network=$(ask "/profiles/$2" | jq -er 'select(.config["user.honeyfarm.managed"] == "true") | .devices.eth0.network') ||
    fail "LXD needs a profile \"$2\" with user.honeyfarm.managed=true, and with a device eth0 on a managed network."
members='[]'
[[ $(jq .environment.server_clustered <<<"$server") != true ]] || members=$(ask /cluster/members)

{ ask "/images/$fingerprint" && ask "/networks/$network"; } | jq --slurp --argjson members "$members" '
    def number: split(".") | reduce .[] as $octet (0; . * 256 + ($octet | tonumber));
    . as [$image, $network]
    | ($network.config["ipv4.address"] // "" | split("/")) as [$gateway, $length]
    | if $length == null then "The network \($network.name) has no IPv4 subnet. Set its ipv4.address.\n" | halt_error else . end
    | pow(2; 32 - ($length | tonumber)) as $size
    # Fixed addresses end where the network does, or where DHCP begins.
    | [$size - 1, ($network.config["ipv4.dhcp.ranges"] // "" | scan("([0-9.]+) *-")[0] | number % $size)] as $ends
    | {
        fingerprint: $image.fingerprint,
        image_type: $image.type,
        network: $network.name,
        network_type: $network.type,
        subnet: $network.config["ipv4.address"],
        last_host: ($ends | min - 1 | tostring),
        members: ($members | map(split("/")[-1]) | join(" "))
    }'
