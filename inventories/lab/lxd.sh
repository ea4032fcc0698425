#!/bin/bash
# The lab's inventory, read from LXD. Nodes are reached over SSH, with the lab's own key and known host keys.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/../.." && pwd)
state=$checkout/.state
if [[ ! -f $state/lab/id_ed25519 ]] || ! instances=$(lxc query '/1.0/instances?recursion=1'); then
    echo 'This checkout has no running lab. Start one with "make up", or name another inventory with -i.' >&2
    exit 1
fi

jq --arg state "$state" --arg build "$checkout/build" '
    map(select(.config["user.honeyfarm.farm"] == "honeyfarm")) | sort_by(.name)
    | reduce .[] as $node (
        {
            all: {vars: {honeyfarm_state_dir: $state, honeyfarm_build_dir: $build}},
            webservers: {children: ["nginx", "apache", "lighttpd"]},
            _meta: {hostvars: {}}
        } + ([{(("loadbalancers", "nginx", "apache", "lighttpd", "decoy_hosts", "monitors")): {hosts: []}}] | add);
        .[$node.config["user.honeyfarm.group"]].hosts += [$node.name]
        | ._meta.hostvars[$node.name] = ($node.devices.eth0["ipv4.address"] | {
            honeyfarm_address: .,
            ansible_host: .,
            ansible_user: "root",
            ansible_ssh_private_key_file: "\($state)/lab/id_ed25519",
            ansible_ssh_common_args: ([
                "-F", "/dev/null",
                "-o", "IdentitiesOnly=yes",
                "-o", "StrictHostKeyChecking=yes",
                "-o", "UserKnownHostsFile=\"\($state)/lab/known_hosts/\($node.name)\""
            ] | @sh),
            # Compression only costs time on a bridge, and an idle connection is worth keeping between plays.
            ansible_ssh_args: "-o ControlMaster=auto -o ControlPersist=10m -o ServerAliveInterval=10"
        })
    )' <<<"$instances"
