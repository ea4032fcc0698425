"""Turn the agent role's variables into the agent's settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from . import values
from .values import Invalid

_BUDGET = ("node_rate", "node_burst", "source_rate", "source_burst")
_DEFAULT_SESSION_RECORDING = 16 << 20
_DEFAULT_RECORDINGS = 1 << 30


def _count(name: str, value: Any) -> int:
    return values.whole_number(name, value, 1, 1_000_000)


def _wait(name: str, value: Any) -> str:
    found = re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]{1,3})?) *(ms|s|)", values.word(value))
    if found and 10 <= (milliseconds := float(found[1]) * (1 if found[2] == "ms" else 1000)) <= 10_000:
        return f"{round(milliseconds)}ms"
    raise Invalid(f"{name} is {value!r}. Give a time from 10ms to 10s. A bare number is seconds.")


def _space(name: str, value: Any) -> int:
    if (size := values.size(name, value)) < 64 << 10:
        raise Invalid(f"{name} is {value!r}. Give at least 64k.")
    return size


_LIMITS: dict[str, Callable[[str, Any], int | str]] = {
    **dict.fromkeys(("sessions", "connections_per_session"), _count),
    "idle": values.duration,
    **dict.fromkeys(("local_wait", "remote_wait"), _wait),
    **dict.fromkeys(("session_recording", "recordings", "event_log", "code_cache"), _space),
}


def _limits(given: Any) -> dict[str, Any]:
    limits: dict[str, Any] = {
        key: _LIMITS[key](f"agent_limits.{key}", value)
        for key, value in values.fields("agent_limits", given or {}, _LIMITS).items()
    }
    if limits.get("recordings", _DEFAULT_RECORDINGS) < limits.get("session_recording", _DEFAULT_SESSION_RECORDING):
        raise Invalid("agent_limits.recordings is less than one session_recording. Raise the one or lower the other.")
    return limits


def endpoint(host: str, variables: Mapping[str, Any], default_port: Any, port_name: str = "agent_port") -> str:
    address = values.word(variables.get("honeyfarm_address") or "").strip("[]")
    if not re.fullmatch(r"[\w.:-]+", address, re.ASCII):
        raise Invalid(f"{host} has no honeyfarm_address. Set it to the address at which the farm reaches that host.")
    port = values.port(port_name, variables.get(port_name, default_port))
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def monitor_endpoint(host: str, variables: Mapping[str, Any]) -> str:
    """Return where a node's agent answers the monitor."""
    return endpoint(host, variables, 7444, "agent_monitor_port")


def settings(
    given: Mapping[str, Any], node: str, decoy_hosts: list[str], hostvars: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the content of one node's agent.yml."""
    budget = values.fields("agent_budget", given["budget"] or {}, _BUDGET)
    result: dict[str, Any] = {
        "node_name": node,
        "shared_proxies": [str(found) for found in values.networks("agent_shared_proxies", given["shared_proxies"])],
        "budget": {key: _count(f"agent_budget.{key}", value) for key, value in budget.items()},
        "limits": _limits(given["limits"]),
    }
    if monitors := given.get("monitors"):
        result["monitor"] = {"listen": monitor_endpoint(node, hostvars[node]), "names": sorted(monitors)}
    if node in decoy_hosts:
        return result | {"listen": endpoint(node, hostvars[node], given["port"])}
    hosts = [{"name": host, "address": endpoint(host, hostvars[host], given["port"])} for host in sorted(decoy_hosts)]
    return result | {"decoy_hosts": hosts}
