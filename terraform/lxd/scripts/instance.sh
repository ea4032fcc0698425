#!/bin/bash
# Create, start or delete one instance for Terraform. Each step is safe to repeat after an interruption.
# Usage: instance.sh create|start|delete NAME, with REQUEST, STAMP and KNOWN_HOSTS_DIR in the environment.
set -euo pipefail

name=$2

live() { lxc query '/1.0/instances?recursion=1' | jq --arg name "$name" ".[] | select(.name == \$name) | $1"; }

delete() {
    local ours
    ours=$(live '.expanded_config["user.honeyfarm.managed"] == "true"')
    [[ $ours != true ]] || lxc delete --force "$name"
}

create() {
    delete
    lxc query --wait --request POST /1.0/instances --data "$REQUEST" >/dev/null
    lxc config set "$name" "user.honeyfarm.created=$STAMP"
}

check_ports() {
    local port listening
    listening=$(ss --listening --tcp --numeric)
    for port in $(jq -r '.devices[].listen // empty | split(":")[-1]' <<<"$REQUEST"); do
        if grep -qE " (127\.0\.0\.1|0\.0\.0\.0|\*):$port " <<<"$listening"; then
            echo "Port $port of this host is taken, and the lab needs it. Stop what holds it: sudo ss -ltnp sport = :$port" >&2
            exit 1
        fi
    done
}

start() {
    local address host_key
    address=$(jq -r '.devices.eth0["ipv4.address"]' <<<"$REQUEST")
    case $(live .status) in
    '"Running"') ;;
    '"Frozen"') lxc start "$name" ;;
    *) check_ports && lxc start "$name" ;;
    esac
    # The host key comes back through LXD, so SSH never has to trust a first connection.
    host_key=$(lxc exec "$name" -- sh -s "$(jq -r '.config["user.honeyfarm.ssh_key"]' <<<"$REQUEST")" \
        <"$(dirname "$0")/enrol.sh")
    mkdir -p "$KNOWN_HOSTS_DIR"
    echo "$name,$address $host_key" >"$KNOWN_HOSTS_DIR/$name"
    lxc config set "$name" "user.honeyfarm.started=$STAMP"
}

case $1 in
create) create ;;
start) start ;;
delete) delete ;;
*) exit 2 ;;
esac
