"""Read a Terraform plan of a farm, and refuse one that would drop requests."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import values
from .values import Invalid

# The resource that is a node, in terraform/lxd and terraform/aws.
NODES = {("terraform_data", "instance"), ("aws_instance", "instance")}
# Replacing this one starts a node or changes its ports, and stops nothing.
HARMLESS = ("terraform_data", "running")
POOLS = ("loadbalancers", "nginx", "apache", "lighttpd")


def _node(change: Mapping[str, Any]) -> str:
    """Return the node that a resource belongs to. Its key is the node's name, perhaps with a port."""
    return str(change.get("index", "")).partition(":")[0]


def plan(shown: Mapping[str, Any], hosts: list[str], replacing: list[str]) -> dict[str, Any]:
    """Sort the nodes of `terraform show -json`. hosts is the inventory, and replacing may be made anew."""
    outputs = shown.get("output_changes", {})
    if not {"nodes", "outdated"} <= outputs.keys():
        raise Invalid('The Terraform root must pass on the outputs "nodes" and "outdated", as the starter\'s does.')
    farm = {name for side in ("before", "after") for name in outputs["nodes"].get(side) or {}} | set(hosts)
    changes = [change for change in shown.get("resource_changes", []) if change["mode"] == "managed"]
    nodes = {_node(each): each for each in changes if (each["type"], each["name"]) in NODES and _node(each) in farm}
    actions = {name: set(each["change"]["actions"]) for name, each in nodes.items()}

    if strangers := [name for name in nodes if name not in hosts and actions[name] <= {"no-op", "update"}]:
        raise Invalid(f"Terraform has {', '.join(strangers)}, and the inventory does not. Use this farm's inventory.")
    leaving = [name for name in nodes if actions[name] == {"delete"}]
    # A node that is gone already serves nobody, whatever Terraform's state says.
    joining = [name for name in nodes if "create" in actions[name] and name not in hosts]
    expendable = {*leaving, *joining, *replacing}
    lost = [
        each["address"]
        for each in changes
        if "delete" in each["change"]["actions"]
        and (each["type"], each["name"]) != HARMLESS
        and _node(each) not in expendable
    ]
    if lost:
        raise Invalid(
            f"Terraform would destroy {', '.join(lost)} with no drain, so nothing was changed. "
            "Read `terraform plan`, then undo the edit, or apply it yourself."
        )
    return {
        "addresses": {name: each["address"] for name, each in nodes.items()},
        "keeps_addresses": all(each["type"] != "aws_instance" for each in nodes.values()),
        "joining": joining,
        "leaving": [name for name in leaving if name in hosts],
        "outdated": [name for name in outputs["outdated"].get("after") or [] if name in hosts],
    }


def replaceable(planned: Mapping[str, Any], groups: Mapping[str, list[str]], given: Mapping[str, Any]) -> list[str]:
    """Return the outdated nodes to replace. given holds the role's variables without their prefix."""
    if resized := planned["joining"] + planned["leaving"]:
        raise Invalid(f"Terraform would also add or remove {', '.join(resized)}. Run the playbook scale first.")
    kept = [] if values.flag("scaling_replace_monitors", given["replace_monitors"]) else groups.get("monitors", [])
    chosen = [name for name in planned["outdated"] if name in given["hosts"] and name not in kept]
    alone = [name for name in chosen if any(groups.get(pool) == [name] for pool in POOLS)]
    if not values.flag("scaling_allow_downtime", given["allow_downtime"]) and alone:
        raise Invalid(
            f"No other node can stand in for {', '.join(alone)}. "
            "Grow the pool to 2 first, or accept failed requests with -e scaling_allow_downtime=true."
        )
    return chosen
