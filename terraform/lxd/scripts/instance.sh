#!/bin/bash
# Create, start or delete one instance for Terraform. Each step is safe to repeat after an interruption.
# Usage: instance.sh create|start|delete REMOTE NAME, with the rest in the environment.
set -euo pipefail

remote=$2
name=$3

live() { lxc query "$remote:/1.0/instances?recursion=1" | jq --arg name "$name" '.[] | select(.name == $name)'; }

# "lxc config" can miss the end of a quick change and wait for ever, so changes go to the API itself.
stamp() {
    lxc query --request PATCH "$remote:/1.0/instances/$name" --data "{\"config\": {\"user.honeyfarm.$1\": \"$STAMP\"}}" >/dev/null
}

delete() {
    local ours
    ours=$(live | jq '.expanded_config["user.honeyfarm.managed"] == "true"')
    [[ $ours != true ]] || lxc delete --force "$remote:$name"
}

create() {
    local body target
    body=$(jq --argjson build "$BUILD" '.type = $build.type | .source = {type: "image", fingerprint: $build.image}' <<<"$REQUEST")
    target=$(jq -r '.member | select(. != "") | "?target=\(@uri)"' <<<"$BUILD")
    delete
    lxc query --wait --request POST "$remote:/1.0/instances$target" --data "$body" >/dev/null
    stamp created
}

# Fail if something else on this host listens on a port that the instance $1 is about to open.
check_ports() {
    local port listening
    [[ $remote == local ]] || return 0
    listening=$(ss --listening --tcp --numeric)
    for port in $(jq -r --argjson ports "$PORTS" \
        '[$ports[].listen] - [select(.status != "Stopped") | .devices[].listen] | .[] | split(":")[-1]' <<<"$1"); do
        if grep -qE " (127\.0\.0\.1|0\.0\.0\.0|\*):$port " <<<"$listening"; then
            echo "Port $port of this host is taken, and the farm needs it. Stop what holds it: sudo ss -ltnp sport = :$port" >&2
            exit 1
        fi
    done
}

# A virtual machine takes commands only once its agent runs.
wait_for_agent() {
    for _ in {1..180}; do
        ! lxc exec "$remote:$name" -- true </dev/null 2>/dev/null || return 0
        sleep 1
    done
    echo "$name takes no commands. Its image must start lxd-agent. Look with: lxc console $remote:$name" >&2
    exit 1
}

start() {
    local instance wanted host_key
    instance=$(live)
    check_ports "$instance"
    wanted=$(jq --argjson ports "$PORTS" --arg key "$SSH_KEY" '
        .devices |= with_entries(select(.key | startswith("port-") | not)) + $ports
        | .config["user.honeyfarm.ssh_key"] = $key' <<<"$instance")
    lxc query --wait --request PUT "$remote:/1.0/instances/$name" --data "$wanted" >/dev/null
    [[ $(jq -r .status <<<"$instance") == Running ]] || lxc start "$remote:$name"
    [[ $(jq -r .type <<<"$instance") == container ]] || wait_for_agent
    # The host key comes back through LXD, so SSH never has to trust a first connection.
    host_key=$(lxc exec "$remote:$name" -- sh -s "$SSH_KEY" <"$(dirname "$0")/enrol.sh")
    mkdir -p "$KNOWN_HOSTS_DIR"
    echo "$name,$(jq -r '.devices.eth0["ipv4.address"]' <<<"$instance") $host_key" >"$KNOWN_HOSTS_DIR/$name"
    stamp started
}

case $1 in
create) create ;;
start) start ;;
delete) delete ;;
*) exit 2 ;;
esac
