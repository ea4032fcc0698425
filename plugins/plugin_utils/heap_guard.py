"""Turn the heap_guard role's variables into the agent's settings and a list of units."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from . import values
from .values import Invalid

_PADDINGS = [4096 << doublings for doublings in range(7)]


def _share(value: Any) -> float:
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{0,6})?|\.[0-9]{1,6}) *(%?)", values.word(value))
    if found and (share := float(found[1]) / (100 if found[2] else 1)) <= 1:
        return round(share, 6)
    raise Invalid(f"heap_guard_sampling is {value!r}. Give a share from 0% to 100%, such as 5% or 0.05.")


def _padding(value: Any) -> int:
    if (size := values.size("heap_guard_max_padding", value)) not in _PADDINGS:
        raise Invalid(f"heap_guard_max_padding is {value!r}. Give one of 4k, 8k, 16k, 32k, 64k, 128k and 256k.")
    return size


def _names(name: str, value: Any, example: str) -> list[str]:
    names = [str(item).strip() for item in values.words(value)]
    for item in names:
        if not re.fullmatch(r"\w[\w.@-]{0,200}", item, re.ASCII):
            raise Invalid(f"{name} holds {item!r}. List names such as {example}.")
    return names


def _units(value: Any) -> list[str]:
    units = [unit.removesuffix(".service") for unit in _names("heap_guard_units", value, "php8.4-fpm")]
    for unit in units:
        if unit.startswith("honeyfarm") or unit.endswith((".socket", ".timer", ".target", "@")):
            raise Invalid(f"heap_guard_units holds {unit!r}. List only services, and none of honeyfarm's own.")
    return units


def settings(given: Mapping[str, Any], server_unit: str) -> dict[str, Any]:
    """Return the agent's `heap_guard`, and the units that are to load the allocator."""
    spread = re.sub("[ _]", "-", values.word(given["spread"]))
    agent = {
        "enabled": values.flag("heap_guard_enabled", given["enabled"]),
        "sampling": _share(given["sampling"]),
        "max_padding": _padding(given["max_padding"]),
        "needs_approval": values.choice("heap_guard_spread", spread, ("at-once", "on-approval")) == "on-approval",
        "lifetime": f"{values.whole_number('heap_guard_patch_days', given['patch_days'], 1, 3650) * 24}h",
        "users": _names("heap_guard_users", given["users"], "www-data"),
    }
    units = list(dict.fromkeys([server_unit, *_units(given["units"])]))
    return {"agent": agent, "units": units if agent["enabled"] else []}
