"""The probes that verify.yml and the self-test send."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import arming, catalogue, values
from .values import Invalid


def _request(cve: str, text: Any) -> str:
    """Take a request as people write it in YAML: with any line ends, and perhaps no empty line."""
    head, _, body = str(text).replace("\r\n", "\n").lstrip().partition("\n\n")
    lines = [line.rstrip() for line in head.rstrip().split("\n")]
    if " HTTP/1." not in lines[0] or max(str(text)) > "\xff":
        raise Invalid(
            f"verify_requests has no request for {cve}. Write one in Latin-1 that opens as `GET / HTTP/1.1` does."
        )
    return "\r\n".join([*lines, "", body])


def _padded(probe: catalogue.Entry) -> str:
    return str(probe["request"]).replace("{padding}", "A" * probe.get("padding", 0))


def for_server(requests: Any, server: str) -> list[dict[str, Any]]:
    """Return the server's probes. The operator's request for a CVE stands in for all of that CVE's own."""
    if not isinstance(requests, Mapping):
        raise Invalid("verify_requests must map CVE ids to requests.")
    own = {arming.known_id(cve, "verify_requests"): _request(cve, text) for cve, text in requests.items()}
    return [
        probe | {"cve": entry["id"], "request": own.get(entry["id"], _padded(probe))}
        for entry in catalogue.entries()
        if entry["server"] == server
        for probe in entry["probes"][: 1 if entry["id"] in own else None]
    ]


def for_self_test(given: Mapping[str, Any], server: str, armed: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Return the agent's self_test: the armed CVEs' probes in plain HTTP, those that a decoy answers first."""
    probes = []
    for probe in for_server(given["requests"], server):
        if probe["cve"] not in armed or "port" in probe:
            continue
        host = str(given["host"]).strip()
        if host == "localhost" and (hosts := armed[probe["cve"]].get("hosts")):
            host = hosts[0].replace("*", "www")
        probes.append(
            {
                "cve": probe["cve"],
                "request": probe["request"].replace("Host: localhost\r\n", f"Host: {host}\r\n"),
                "executes": bool(probe.get("executes")),
                "status": probe["decoy"]["status"] or 0,
            }
        )
    return {
        "http_port": values.port("webserver_http_port", given["http_port"]),
        "https_port": values.port("webserver_https_port", given["https_port"]),
        "probes": sorted(probes, key=lambda probe: not probe["status"]),
    }
