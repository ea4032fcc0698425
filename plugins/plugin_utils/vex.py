"""Tell auditors, in OpenVEX, why a scanner's findings on the farm are false."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from . import catalogue


def _shown(story: Mapping[str, Any]) -> set[str]:
    """Return the CVEs that a scanner may report: those armed, and those that the banner's version had."""
    banners = {rule["banner"] for rule in story["rules"] if "banner" in rule}
    posed = {cve for persona in catalogue.personas() if persona["banner"] in banners for cve in persona["cves"]}
    return posed | {rule["cve"] for rule in story["rules"] if "cve" in rule and not rule.get("observe")}


def document(stories: Mapping[str, Mapping[str, Any]], author: str, timestamp: str) -> dict[str, Any]:
    hosts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for host, story in sorted(stories.items()):
        product = f"pkg:deb/debian/{story['package']}@{quote(story['version'], safe='')}?arch=amd64&distro=debian-13"
        for cve in _shown(story):
            hosts[cve, product].append(host)
    statements = [
        {
            "vulnerability": {"name": cve},
            "products": [{"@id": product}],
            "status": "fixed",
            "status_notes": (
                "The server has the vendor's fix. It is set up to look vulnerable: an attack is answered by an "
                f"isolated decoy that holds no real data. Hosts: {', '.join(names)}."
            ),
        }
        for (cve, product), names in sorted(hosts.items())
    ]
    digest = hashlib.sha256(json.dumps([statements, author, timestamp]).encode()).hexdigest()
    return {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": f"urn:honeyfarm:vex:{digest}",
        "author": author,
        "timestamp": timestamp,
        "version": 1,
        "tooling": "honeyfarm",
        "statements": statements,
    }
