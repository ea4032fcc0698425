#!/bin/bash
# Create the lab's own pool, bridge and profile.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# Print our pool, network or profile as JSON, or nothing. Fail if someone else's has its name.
ours() {
    local found
    found=$(lxd_list "$1" | jq --arg name "$2" '.[] | select(.name == $name)')
    [[ -z $found ]] || jq -e --arg mark "$mark" 'select(.config[$mark] == "true")' <<<"$found" ||
        die "LXD's $1 already include \"$2\", which honeyfarm did not make. Rename or remove it."
}

pool=$(ours storage-pools honeyfarm)
network=$(ours networks "$bridge")
profile=$(ours profiles honeyfarm)

current=$(jq -r '.config["ipv4.address"] | sub("1/24$"; "0/24")' <<<"$network")
subnet=${HONEYFARM_SUBNET:-${current:-10.187.0.0/24}}
subnet=${subnet//[[:space:]]/}
octet='(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])'
[[ $subnet =~ ^(10\.$octet|172\.(1[6-9]|2[0-9]|3[01])|192\.168)\.$octet\.0/24$ ]] ||
    die "HONEYFARM_SUBNET is ${subnet@Q}, and must be a private /24 network, such as 10.187.0.0/24."
prefix=${subnet%.0/24}

if [[ -z $network ]]; then
    # Default routes, and the halves of one that VPNs add, cover everything and are no clash.
    clash=$({ ip -4 route show root "$subnet" && ip -4 route show match "$subnet"; } |
        grep -vE '^(default|[0-9.]+/[0-7]) ' | sort -u || true)
    [[ -z $clash ]] || die "the lab's network $subnet overlaps a route of this host: $clash" \
        "Choose another, for example: make up HONEYFARM_SUBNET=192.168.187.0/24"
elif [[ $subnet != "$current" ]]; then
    die "the lab already uses $current. To move it to $subnet, run make down first."
fi

if command -v dockerd >/dev/null && command -v iptables >/dev/null; then
    { as_root iptables -S || true; } | "$checkout/scripts/check-forwarding.sh" "$subnet"
fi

[[ -n $pool ]] || lxc storage create honeyfarm dir "$mark=true" </dev/null
# Nodes have fixed addresses, below the range that builders and test machines draw from.
[[ -n $network ]] || lxc network create "$bridge" "$mark=true" "ipv4.address=$prefix.1/24" ipv4.nat=true \
    "ipv4.dhcp.ranges=$prefix.200-$prefix.254" ipv6.address=none </dev/null
[[ -n $profile ]] ||
    lxc query --request POST /1.0/profiles --data "{\"name\": \"honeyfarm\", \"config\": {\"$mark\": \"true\"}}"

settings=$(jq --null-input --arg mark "$mark" --arg nameserver "$prefix.1" --arg bridge "$bridge" '{
    description: "A honeyfarm node, which can run nested LXC and CRIU",
    config: {
        ($mark): "true",
        "user.honeyfarm.nameserver": $nameserver,
        "boot.autostart": "false",
        "security.privileged": "true",
        "security.nesting": "true",
        # CRIU cannot dump while it is under seccomp itself, and it restores with CAP_SYS_TIME.
        "security.syscalls.deny_default": "false",
        "raw.lxc": ([
            "lxc.apparmor.profile = unconfined",
            "lxc.mount.auto =",
            "lxc.mount.auto = proc:rw sys:mixed cgroup:rw:force",
            "lxc.cap.drop =",
            "lxc.cap.drop = sys_module sys_rawio"
        ] | map(. + "\n") | add)
    },
    devices: {root: {type: "disk", path: "/", pool: "honeyfarm"}, eth0: {type: "nic", name: "eth0", network: $bridge}}
}')
# An edit updates every instance, and fails on one that is starting or stopping.
jq -e --argjson settings "$settings" '{description, config, devices} == $settings' <<<"${profile:-null}" >/dev/null ||
    lxc profile edit honeyfarm <<<"$settings"
