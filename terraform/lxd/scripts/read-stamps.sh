#!/bin/bash
# Give Terraform two stamps for each requested instance: the stored ones while it is as requested, else new ones.
# Usage: read-stamps.sh REMOTE
set -euo pipefail

{ cat && lxc query "$1:/1.0/instances?recursion=1"; } | jq --slurp --arg new "$(date --utc +%FT%T.%N)" '
    def ports: .devices | with_entries(select(.key | startswith("port-")));
    INDEX(.[1][]; .name) as $instances
    | (.[0].ports | fromjson) as $ports
    | [.[0].requests | fromjson[] | . as $request | $instances[.name] as $live
        | if $live != null and $live.expanded_config["user.honeyfarm.managed"] != "true" then
            "LXD has an instance \(.name) that honeyfarm did not make. Rename or remove it.\n" | halt_error
          else . end
        | ($live | select(
            .profiles == $request.profiles
            and .config == .config + $request.config
            and .devices == $request.devices + ports)) // null
        | {
            "\($request.name)/created": (.config["user.honeyfarm.created"] // $new),
            "\($request.name)/started":
                ((select(.status == "Running" and ports == $ports[.name]) | .config["user.honeyfarm.started"]) // $new)
        }]
    | add'
