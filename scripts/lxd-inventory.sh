#!/bin/bash
# Print the inventory of a farm that terraform/lxd made. Nodes are reached over SSH, with the host keys that it fetched.
# Usage: lxd-inventory.sh FARM PRIVATE-KEY KNOWN-HOSTS-DIR [REMOTE]
set -euo pipefail

remote=${4:-local}
remote=${remote%:}
lxc query "$remote:/1.0/instances?recursion=1" | jq --arg farm "$1" --arg key "$2" --arg known_hosts "$3" --arg remote "$remote" '
    map(select(.config["user.honeyfarm.farm"] == $farm)) | sort_by(.name | [scan("[0-9]+|[^0-9]+") | tonumber? // .])
    | reduce .[] as $node (
        {webservers: {children: ["nginx", "apache", "lighttpd"]}, _meta: {hostvars: {}}}
            + ([{(("loadbalancers", "nginx", "apache", "lighttpd", "decoy_hosts", "monitors")): {hosts: []}}] | add);
        .[$node.config["user.honeyfarm.group"]].hosts += [$node.name]
        | ._meta.hostvars[$node.name] = ($node.devices.eth0["ipv4.address"] | {
            honeyfarm_address: .,
            ansible_host: .,
            ansible_user: "root",
            ansible_ssh_private_key_file: $key,
            ansible_ssh_common_args: ([
                "-F", "/dev/null",
                "-o", "IdentitiesOnly=yes",
                "-o", "StrictHostKeyChecking=yes",
                "-o", "UserKnownHostsFile=\"\($known_hosts)/\($node.name)\"",
                # The network of a remote need not be routed to the controller, so SSH travels through LXD.
                (select($remote != "local") | "-o", "ProxyCommand=lxc exec \($remote):\($node.name) -- /usr/sbin/sshd -i")
            ] | @sh),
            # Compression only costs time on a bridge, and an idle connection is worth keeping between plays.
            mitogen_ssh_compression: false,
            ansible_ssh_args: "-o ControlMaster=auto -o ControlPersist=10m -o ServerAliveInterval=10"
        })
    )'
