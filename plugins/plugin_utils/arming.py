"""Decide what a node arms, and whether it may."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from typing import Any

from . import catalogue, values
from .values import Invalid

# For each decoy_placement: where requests go that run no program, and those that do.
PLACEMENTS = {"auto": ("local", "remote"), "local": ("local", "local"), "remote": ("remote", "remote")}
MAX_POOL_SIZE = 500

_INTERPRETER = re.compile(
    r"(?:mod_|lib|ngx_(?:http_|stream_)?)?"
    r"(?:php|perl|python|wsgi|lua|js|njs|magnet|m?ruby|rivet|tcl|R)[0-9.]*(?:_module)?"
)


def unrestricted_cves() -> list[str]:
    """Return the ids of which no entry is opt-in."""
    entries = catalogue.entries()
    return sorted({entry["id"] for entry in entries} - {entry["id"] for entry in entries if entry["opt_in"]})


def known_id(value: Any, variable: str) -> str:
    # Advisories on the web often carry typographic dashes.
    cve = re.sub("[\u2010-\u2015\u2212]", "-", values.word(value)).upper()
    known = sorted({entry["id"] for entry in catalogue.entries()})
    if cve in known:
        return cve
    near = difflib.get_close_matches(cve[:40], known, cutoff=0.75)
    cure = f"Did you mean {' or '.join(near)}?" if near else f"Choose from: {', '.join(known)}."
    raise Invalid(f"{variable} holds {value!r}, which is not in the catalogue. {cure}")


def _overrides(cves: Any) -> dict[str, dict[str, Any]]:
    """Return each listed id, once, with the settings given for it alone."""
    found: dict[str, dict[str, Any]] = {}
    for item in values.words(cves):
        given = item if isinstance(item, Mapping) else {"id": item}
        given = values.fields("An item of honeypatch_cves", given, ("id", "timeout", "placement"))
        cve = known_id(given.pop("id", ""), "honeypatch_cves")
        if "timeout" in given:
            given["timeout"] = values.duration(f"The timeout of {cve} in honeypatch_cves", given["timeout"])
        if "placement" in given:
            given["placement"] = values.choice(
                f"The placement of {cve} in honeypatch_cves", given["placement"], PLACEMENTS
            )
        for key, value in given.items():
            if found.setdefault(cve, {}).setdefault(key, value) != value:
                raise Invalid(f"honeypatch_cves gives {cve} two different values of {key}. Keep one.")
        found.setdefault(cve, {})
    return found


def policy(cves: Any, server: str, timeout: Any, placement: Any, decoy_hosts: list[str]) -> dict[str, Any]:
    """Return the agent's `cves` setting for a node that runs server."""
    defaults: dict[str, Any] = {
        "timeout": values.duration("decoy_timeout", timeout),
        "placement": values.choice("decoy_placement", placement, PLACEMENTS),
    }
    wanted = _overrides(cves)
    armed = {}
    for entry in catalogue.entries():
        cve = entry["id"]
        if entry["server"] != server or cve not in wanted:
            continue
        settings = defaults | wanted[cve]
        plain, executing = PLACEMENTS[settings["placement"]]
        if not decoy_hosts and plain == "remote":
            raise Invalid(
                f"{cve} is placed remote, but the inventory has no decoy host. "
                "Add a host to the group decoy_hosts, or set decoy_placement to auto."
            )
        if not decoy_hosts and executing == "remote" and entry["executes"] == "always":
            raise Invalid(
                f"{cve} runs an attacker's programs, and the inventory has no decoy host for them. Add a host to the "
                "group decoy_hosts, or set decoy_placement to local to run them on this node's own kernel."
            )
        armed[cve] = {"timeout": settings["timeout"], "placement": plain, "execute_placement": executing}
    return armed


def pool_size(value: Any) -> int:
    return values.whole_number("decoy_pool_size", value, 0, MAX_POOL_SIZE)


def armable(node: Mapping[str, Any], planned_modules: list[str], install_pending: bool) -> None:
    """Refuse a node, as server_info describes it, whose clones could not be made or redacted."""
    server = node["server"]
    interpreters = sorted({name for name in [*node["modules"], *planned_modules] if _INTERPRETER.fullmatch(name)})
    if interpreters:
        raise Invalid(
            f"{server} has an interpreter inside it ({', '.join(interpreters)}), whose memory cannot be redacted, so "
            "nothing can be armed here. Disable the module, restart the server and run such code under PHP-FPM or "
            "behind a proxy location; or empty honeypatch_cves for this node."
        )
    if install_pending:
        return
    if not node["patched"]:
        found = f"is Debian's version {node['version']}" if node["version"] else "is not installed"
        raise Invalid(f"{server} {found}, and arming needs the honey-patched package. Run site.yml to install it.")
    if node["config_error"]:
        raise Invalid(
            f"{server} rejects its configuration, so its modules cannot be checked. "
            f"Correct what `{node['config_error']}` reports on the node."
        )
