"""Find what gives a node's story away, and the CVEs that no attack on it can reach.

A story is what the module server_story returns.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from . import catalogue, scopes

Story = Mapping[str, Any]
Rule = Mapping[str, Any]

# For each protocol: its name, the variable that turns it off, and the first version of each program to have it.
PROTOCOLS = {
    "h2": ("HTTP/2", "webserver_http2", {"nginx": "1.9.5", "apache": "2.4.17", "lighttpd": "1.4.56"}),
    "TLSv1.3": ("TLS 1.3", "webserver_tls13", {"openssl": "1.1.1", "nginx": "1.13.0", "apache": "2.4.37"}),
}
# What an entry may require and a node can report. Any other requirement counts as met.
FEATURES = {
    "alias", "basic-auth", "cgi", "dav", "gateway", "open-alias", "proxy", "rewrite-capture", "rewrite-proxy", "tls",
}  # fmt: skip


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.rstrip("abcdefghijklmnopqrstuvwxyz").split(".")]


def _listeners(story: Story, rule: Rule) -> list[Mapping[str, Any]]:
    return [each for each in story["listeners"] if not rule.get("ports") or each["port"] in rule["ports"]]


def _offered(story: Story, rule: Rule) -> set[str]:
    return {protocol for listener in _listeners(story, rule) for protocol in listener["protocols"]}


def _anachronisms(story: Story, banner: Rule, persona: catalogue.Entry, terminated: bool) -> Iterator[str]:
    versions = {story["server"]: persona["versions"]["server"], "openssl": persona["versions"]["openssl"]}
    for protocol, (name, variable, since) in PROTOCOLS.items():
        too_old = any(_numbers(versions[each]) < _numbers(since[each]) for each in versions.keys() & since.keys())
        if too_old and (terminated or protocol in _offered(story, banner)):
            cure = "Set haproxy_mode to passthrough" if terminated else f"Set {variable} to false"
            yield f"{name} is offered, and {banner['banner']} predates it. {cure}, or pick a newer persona."


def _persona_faults(story: Story, banner: Rule, terminated: bool) -> Iterator[str]:
    persona = next((each for each in catalogue.personas() if each["banner"] == banner["banner"]), None)
    if not persona:
        yield f"The banner {banner['banner']} is no persona's. Run honeypatch.yml, and remove any file that sets it."
        return
    if not _listeners(story, banner):
        yield f"The persona {persona['name']} has only ports on which nothing listens. Name the node's own."
    yield from _anachronisms(story, banner, persona, terminated)
    for rule in story["rules"]:
        if "cve" not in rule or rule.get("observe"):
            continue
        if rule["cve"] not in persona["cves"]:
            yield f"{rule['cve']} is armed, but {banner['banner']} never had it. Disarm it, or pick a persona that did."
        elif not scopes.contains(banner, rule):
            yield f"{rule['cve']} is also armed where the true banner shows. Give it the persona's hosts and ports."


def _unreachable(story: Story, rule: Rule, terminated: bool) -> Iterator[str]:
    cve = rule["cve"]
    entry = next((each for each in catalogue.entries() if (each["server"], each["id"]) == (story["server"], cve)), None)
    # Heartbeats do not exist in TLS 1.3, and no check sees a handshake that the balancer has made.
    met = {*story["features"], *(["tls"] if "TLSv1.2" in _offered(story, rule) and not terminated else [])}
    if not entry:
        yield f"{cve} can never be reached: the catalogue has no entry for it on {story['server']}. Run honeypatch.yml."
    elif cve in story.get("left_out", []):
        yield f"{cve} can never be reached: the server was built without its patch. Turn it off, or refresh the patch."
    elif not _listeners(story, rule):
        yield f"{cve} can never be reached: the server listens on none of its ports. Name the node's own."
    elif set(entry.get("requires", [])) & FEATURES - met:
        yield f"{cve} can never be reached. It needs: {entry['needs']}. Add that to the site, or turn the CVE off."


def _shown(story: Story) -> dict[str, Any]:
    """Return what a visitor could compare between nodes, by name."""
    return {rule.get("cve", "the persona"): rule for rule in story["rules"] if not rule.get("observe")} | {
        "the server": story["server"],
        "exempt sources": sorted(story["exempt_sources"]),
        "TLS versions or HTTP/2": _offered(story, {}),
    }


def _disagreements(story: Story, peers: Mapping[str, Story]) -> Iterator[str]:
    own = _shown(story)
    for name, peer in sorted(peers.items()):
        other = _shown(peer)
        if topics := sorted(key for key in own | other if own.get(key) != other.get(key)):
            yield f"{name} is in the same pool, and differs in {', '.join(topics)}. Give both the same settings."


def findings(story: Story, peers: Mapping[str, Story], terminated: bool) -> list[str]:
    """Return each fault with its cure. peers are the nodes that share a pool with this one."""
    found: list[str] = []
    for rule in story["rules"]:
        found += _unreachable(story, rule, terminated) if "cve" in rule else _persona_faults(story, rule, terminated)
    return [*found, *_disagreements(story, peers)]
