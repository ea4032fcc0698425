"""Decide in which order hosts are taken out of service."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from . import values
from .values import Invalid

# The groups whose hosts stand in for one another.
POOLS = ("loadbalancers", "nginx", "apache", "lighttpd", "webservers", "decoy_hosts", "monitors")


def _batch_size(setting: Any, pool: int) -> int:
    found = re.fullmatch(r"([1-9][0-9]{0,5}) *(%?)", values.word(setting))
    if not found or (found[2] and int(found[1]) > 100):
        raise Invalid(f"rollout_batch_size is {setting!r}. Give a number of hosts or a share, such as 5 or 25%.")
    size = pool * int(found[1]) // 100 if found[2] else int(found[1])
    # One host of each pool always serves.
    return max(1, min(size, pool - 1))


def turns(
    hosts: list[str], groups: Mapping[str, list[str]], batch_size: Any, pools: list[str] | None = None
) -> list[list[str]]:
    """Return the hosts in turns: one canary of each pool, then a batch of each. pools are further group names."""
    waiting = set(hosts)
    queues = []
    for members in [*(groups.get(name, []) for name in [*(pools or []), *POOLS]), hosts]:
        size = _batch_size(batch_size, len(members))
        queue = [host for host in members if host in waiting]
        waiting -= set(queue)
        queues.append([queue[:1], *(queue[start : start + size] for start in range(1, len(queue), size))])
    rounds = [[host for batch in batches for host in batch] for batches in zip_longest(*queues, fillvalue=[])]
    # A web node is verified against the decoy hosts, so those must be back by then.
    first = set(groups.get("decoy_hosts", []))
    ordered = ([host for host in turn if (host in first) == early] for early in (True, False) for turn in rounds)
    return [turn for turn in ordered if turn]


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the rollout role's variables, given without their prefix."""
    _batch_size(given["batch_size"], 1)
    hooks = {key: str(given[key] or "").strip() for key in ("drain_tasks", "return_tasks")}
    for key, path in hooks.items():
        if path and not (Path(path).is_absolute() and Path(path).is_file()):
            raise Invalid(f"rollout_{key} is {path!r}. Give the absolute path of a file of tasks on the controller.")
    if bool(hooks["drain_tasks"]) != bool(hooks["return_tasks"]):
        raise Invalid("rollout_drain_tasks and rollout_return_tasks go together. Set both, or neither.")
    url = re.fullmatch(r"(?i:https?://)?([A-Za-z0-9.-]+)(/[!-~]*)?", str(given["check_url"]).strip())
    if not url:
        raise Invalid(f"rollout_check_url is {given['check_url']!r}. Give a host and path, such as example.org/health.")
    timeout = values.duration("rollout_drain_timeout", given["drain_timeout"])
    return hooks | {"drain_timeout": timeout, "check_host": url[1].lower(), "check_path": url[2] or "/"}
