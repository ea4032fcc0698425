"""Turn the monitor role's variables into the monitor's settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import agent, values
from .values import Invalid


def _time(name: str, value: Any, shortest: int, cure: str) -> int:
    try:
        if (seconds := values.duration(name, value, longest=3650 * 86400)) >= shortest:
            return seconds
    except Invalid:
        pass
    raise Invalid(f"{name} is {value!r}. {cure}")


def _nodes(groups: Mapping[str, list[str]], hostvars: Mapping[str, Mapping[str, Any]]) -> list[dict[str, str]]:
    monitors = groups.get("monitors", [])
    if len(monitors) > 1:
        raise Invalid(f"The group monitors holds {', '.join(monitors)}. A farm has one monitor: take the others out.")
    if shared := set(monitors) & set(groups.get("decoy_hosts", [])):
        raise Invalid(
            f"{shared.pop()} is a decoy host, where attackers' code runs. Put the monitor on another machine."
        )
    return [
        {"name": host, "kind": kind, "address": agent.monitor_endpoint(host, hostvars[host])}
        for group, kind in (("webservers", "web-node"), ("decoy_hosts", "decoy-host"))
        for host in sorted(groups.get(group, []))
    ]


def settings(
    given: Mapping[str, Any], groups: Mapping[str, list[str]], hostvars: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the content of monitor.yml."""
    every = given["self_test_every"]
    result: dict[str, Any] = {
        "nodes": _nodes(groups, hostvars),
        "max_age": _time("monitor_max_age", given["max_age"], 3600, "Give a time from 1h to 3650d, such as 90d."),
        "max_size": values.size("monitor_max_size", given["max_size"]),
        "self_test_every": 0
        if values.word(every) in ("never", "0", "off", "false")
        else _time("monitor_self_test_every", every, 10, "Give a time of 10s or more, such as 15m, or never."),
    }
    if result["max_size"] < 16 << 20:
        raise Invalid(f"monitor_max_size is {given['max_size']!r}. Give at least 16m.")
    if values.word(given["internal_networks"]) != "unrouted":
        networks = values.networks("monitor_internal_networks", given["internal_networks"])
        result["internal_networks"] = [str(network) for network in networks]
    return result
