"""Decide what a node arms, and whether it may."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..module_utils import servers
from . import catalogue, patch_folders, personas, scopes, values
from .values import Invalid

# For each decoy_placement: where requests go that run no program, and those that do.
PLACEMENTS = {"auto": ("local", "remote"), "local": ("local", "local"), "remote": ("remote", "remote")}
MAX_POOL_SIZE = 500
STATES = ("armed", "observe", "off")
# In honeypatch_cves, this word stands for the persona's CVEs that are not opt-in.
PERSONA = "persona"
_BAIT_EXAMPLES = {"paths": "/old-admin/", "ports": "8444"}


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


def _item(item: Any) -> tuple[str, dict[str, Any]]:
    given = item if isinstance(item, Mapping) else {"id": item}
    keys = ("id", "state", *scopes.KEYS, "timeout", "placement")
    given = values.fields("An item of honeypatch_cves", given, keys, keep_empty=True)
    cve = known_id(given.get("id", ""), "honeypatch_cves")
    name = f"{cve} in honeypatch_cves"
    settings: dict[str, Any] = scopes.read(name, given)
    if "state" in given:
        # YAML reads a bare `off` as false.
        state = "off" if given["state"] is False else given["state"]
        settings["state"] = values.choice(f"The state of {name}", state, STATES)
    if given.get("timeout") is not None:
        settings["timeout"] = values.duration(f"The timeout of {name}", given["timeout"])
    if given.get("placement") is not None:
        settings["placement"] = values.choice(f"The placement of {name}", given["placement"], PLACEMENTS)
    return cve, settings


def _listed(items: list[Any]) -> dict[str, dict[str, Any]]:
    """Return each listed id, once, with the settings given for it alone."""
    found: dict[str, dict[str, Any]] = {}
    for cve, settings in map(_item, items):
        merged = found.setdefault(cve, {})
        for key, value in settings.items():
            if merged.setdefault(key, value) != value:
                raise Invalid(f"honeypatch_cves gives {cve} two different values of {key}. Keep one.")
    return found


def _wanted(cves: Any, entries: list[catalogue.Entry], persona: catalogue.Entry) -> dict[str, dict[str, Any]]:
    """Return the settings of each id that is listed, or that comes with the persona."""
    items = values.words(cves)
    explicit = [item for item in items if values.word(item) != PERSONA]
    wanted = _listed(explicit)
    if persona and len(explicit) < len(items):
        scope = {key: persona[key] for key in ("hosts", "ports") if persona[key]}
        for entry in entries:
            cve = entry["id"]
            fits = not entry["opt_in"] and not scope.keys() & set(entry.get("cannot_limit", []))
            if cve in persona["cves"] and fits:
                wanted[cve] = scope | wanted.get(cve, {})
    return wanted


def _check_scope(entry: catalogue.Entry, settings: Mapping[str, Any]) -> None:
    cve = entry["id"]
    for key in entry.get("cannot_limit", []):
        if key in settings:
            raise Invalid(f"{cve} can never match `{key}`, which its attack replaces or precedes. Limit it by ports.")
    if entry["opt_in"] and settings["state"] == "armed":
        key = f"{entry.get('bait', 'path')}s"
        if key not in settings or "/" in settings[key]:
            raise Invalid(
                f"{cve} is opt-in, since ordinary traffic can trip it. Bind it to {key} that no user visits, "
                f"as in {{id: {cve}, {key}: [{_BAIT_EXAMPLES[key]}]}}, or give it the state observe."
            )


def _check_placement(entry: catalogue.Entry, placement: str) -> None:
    """Refuse what needs a decoy host, for an inventory that has none."""
    plain, executing = PLACEMENTS[placement]
    if plain == "remote":
        raise Invalid(
            f"{entry['id']} is placed remote, but the inventory has no decoy host. "
            "Add a host to the group decoy_hosts, or set decoy_placement to auto."
        )
    if executing == "remote" and entry["executes"] == "always":
        raise Invalid(
            f"{entry['id']} runs an attacker's programs, and the inventory has no decoy host for them. Add a host to "
            "the group decoy_hosts, or set decoy_placement to local to run them on this node's own kernel."
        )


def policy(
    cves: Any, server: str, timeout: Any, placement: Any, decoy_hosts: list[str], persona: Any = None
) -> dict[str, Any]:
    """Return the agent's `cves` setting for a node that runs server."""
    defaults: dict[str, Any] = {
        "state": "armed",
        "timeout": values.duration("decoy_timeout", timeout),
        "placement": values.choice("decoy_placement", placement, PLACEMENTS),
    }
    entries = [entry for entry in catalogue.entries() if entry["server"] == server]
    wanted = _wanted(cves, entries, personas.of_server(persona, server))
    rules = {}
    for entry in entries:
        settings = defaults | wanted.get(entry["id"], {"state": "off"})
        if settings["state"] == "off":
            continue
        _check_scope(entry, settings)
        if settings["state"] == "armed" and not decoy_hosts:
            _check_placement(entry, settings["placement"])
        plain, executing = PLACEMENTS[settings["placement"]]
        rule = {"timeout": settings["timeout"], "placement": plain, "execute_placement": executing}
        rule |= {key: settings[key] for key in scopes.KEYS if key in settings}
        rules[entry["id"]] = rule | ({"observe": True} if settings["state"] == "observe" else {})
    return rules


def agent_settings(given: Mapping[str, Any], server: str, decoy_hosts: list[str]) -> dict[str, Any]:
    """Return the agent's honeypatch.yml. given holds the role's variables without their prefixes."""
    persona = personas.of_server(given["persona"], server)
    banners = [{"text": persona["banner"], "hosts": persona["hosts"], "ports": persona["ports"]}] if persona else []
    return {
        "cves": policy(given["cves"], server, given["timeout"], given["placement"], decoy_hosts, given["persona"]),
        "banners": banners,
        "exempt_sources": [str(each) for each in values.networks("honeypatch_exempt_sources", given["exempt_sources"])],
    }


def left_out(setting: Any) -> dict[str, list[str]]:
    """Return the CVEs of package_build_leave_out that each source package has a patch for."""
    ids = {known_id(each, "package_build_leave_out") for each in values.words(setting)}
    found = {
        package: [entry["id"] for entry in catalogue.entries() if entry["server"] == server and entry["id"] in ids]
        for package, server in patch_folders.SERVERS.items()
    }
    return {package: cves for package, cves in found.items() if cves}


def pool_size(value: Any) -> int:
    return values.whole_number("decoy_pool_size", value, 0, MAX_POOL_SIZE)


def armable(
    node: Mapping[str, Any], planned_modules: list[str], install_pending: bool, cves: Iterable[str] = ()
) -> None:
    """Refuse a node, as server_info describes it, whose clones could not be made or redacted."""
    server = node["server"]
    if problem := servers.interpreter_problem(server, [*node["modules"], *planned_modules]):
        raise Invalid(problem)
    if install_pending:
        return
    if not node["patched"]:
        found = f"is Debian's version {node['version']}" if node["version"] else "is not installed"
        raise Invalid(f"{server} {found}, and arming needs the honey-patched package. Run site.yml to install it.")
    if missing := sorted(set(cves) & set(node.get("left_out", []))):
        raise Invalid(
            f"{server} was built without {', '.join(missing)}. Give that the state off in honeypatch_cves, "
            "or take it out of package_build_leave_out and upgrade."
        )
    if node["config_error"]:
        raise Invalid(
            f"{server} rejects its configuration, so its modules cannot be checked. "
            f"Correct what `{node['config_error']}` reports on the node."
        )
