"""Turn the webserver role's variables into what its three templates need."""

from __future__ import annotations

import fnmatch
import ipaddress
import re
from collections.abc import Mapping
from typing import Any

from . import acme, values
from .values import Invalid, Network

SERVERS = ("nginx", "apache", "lighttpd")
SITE_KEYS = (
    "names", "root", "php", "fallback", "max_body_size", "certificate", "certificate_key",
    "redirect_to_https", "locations", "snippets",
)  # fmt: skip
LOCATION_KINDS = ("alias", "cgi", "proxy", "rewrite")
LOCATION_KEYS = ("path", *LOCATION_KINDS, "cache")


def server_name(value: Any) -> str:
    if not value:
        raise Invalid("This host's server is unknown. Put it in exactly one of the groups nginx, apache and lighttpd.")
    return values.choice("webserver_name", value, SERVERS)


def settings(given: Mapping[str, Any], server: str) -> dict[str, Any]:
    """Check the role's variables, given without their prefix."""
    terminated = values.flag("webserver_tls_terminated", given["tls_terminated"])
    sites = [_site(name, site, server, terminated) for name, site in values.items("webserver_sites", given["sites"])]
    _check_names(sites)
    challenges = _location("acme", {"path": acme.CHALLENGE_PATH, "alias": acme.CHALLENGE_DIR}, server)
    for site in sites if given.get("acme") else []:
        site["locations"] = [
            challenges,
            *(each for each in site["locations"] if each["prefix"] != challenges["prefix"]),
        ]
    balancers = values.networks("webserver_balancers", given["balancers"])
    snippet = _snippet("webserver_snippets", given["snippets"], server)
    ports = {key: values.port(f"webserver_{key}", given[key]) for key in ("http_port", "https_port")}
    if ports["http_port"] == ports["https_port"]:
        raise Invalid("webserver_http_port and webserver_https_port are the same. Change one.")
    php_user = str(given["php_user"]).strip()
    if php_user in ("www-data", "root") or not re.fullmatch(r"[a-z_][a-z0-9_-]{0,31}", php_user):
        raise Invalid(
            f"webserver_php_user is {php_user!r}. Name a user other than root and www-data, who can enter decoys."
        )
    apache_modules = [values.word(module) for module in values.words(given["apache_modules"]) if server == "apache"]
    return ports | {
        "sites": sites,
        "balancers": [str(network) for network in balancers],
        "not_balancers": [str(network) for network in complement(balancers)],
        "addresses": ["0.0.0.0", "[::]"] if values.flag("webserver_ipv6", given["ipv6"]) else ["0.0.0.0"],
        "tls_terminated": terminated,
        "http2": values.flag("webserver_http2", given["http2"]),
        "tls13": values.flag("webserver_tls13", given["tls13"]),
        "snippet": snippet,
        "has_snippets": bool(snippet) or any(site["snippet"] for site in sites),
        "php": any(site["php"] for site in sites),
        "php_user": php_user,
        "php_workers": values.whole_number("webserver_php_workers", given["php_workers"], 1, 10000),
        "cgi": any("cgi" in location for site in sites for location in site["locations"]),
        "mpm": values.choice("webserver_apache_mpm", given["apache_mpm"], ("event", "prefork")),
        "workers": apache_workers(given["apache_workers"]),
        "apache_modules": apache_modules,
        "planned_modules": apache_modules
        + re.findall(r'\b((?:mod_|libphp)[\w.]+?)(?:\.so|")', re.sub("#.*", "", snippet)),
    }


def apache_workers(value: Any) -> int:
    return values.whole_number("webserver_apache_workers", value, 64, 20000)


def complement(networks: list[Network]) -> list[Network]:
    """Return networks that hold every address outside the given ones.

    Apache can list only the peers that must not send a PROXY header. It takes no /0.
    """
    outside: list[Network] = []
    for everything in (ipaddress.ip_network("0.0.0.0/0"), ipaddress.ip_network("::/0")):
        inside = [network for network in networks if network.version == everything.version]
        pending: list[Any] = list(everything.subnets())
        while pending:
            candidate = pending.pop()
            touching = [network for network in inside if network.overlaps(candidate)]
            if not touching:
                outside.append(candidate)
            elif all(network.prefixlen > candidate.prefixlen for network in touching):
                pending.extend(candidate.subnets())
    return outside


def _snippet(name: str, value: Any, server: str) -> str:
    return str(values.fields(name, value or {}, SERVERS).get(server, "")).replace("\r\n", "\n").strip()


def _site(name: str, value: Any, server: str, terminated: bool) -> dict[str, Any]:
    given = values.fields(name, value, SITE_KEYS)
    paths = ("root", "fallback", "certificate", "certificate_key")
    if any("PRIVATE KEY" in str(given.get(key)) for key in paths):
        raise Invalid(f"{name} holds a key where a path belongs. Put PEM text in webserver_certificates.")
    site: dict[str, Any] = {key: values.path(f"{name}.{key}", given[key]) if key in given else "" for key in paths}
    locations = [
        _location(label, item, server) for label, item in values.items(f"{name}.locations", given.get("locations"))
    ]
    site |= {key: values.flag(f"{name}.{key}", given.get(key, False)) for key in ("php", "redirect_to_https")}
    site |= {
        "names": list(
            dict.fromkeys(values.host_name(f"{name}.names", item) for item in values.words(given.get("names")))
        ),
        "certificate_key": site["certificate_key"] or site["certificate"],
        "max_body_size": values.size(f"{name}.max_body_size", given.get("max_body_size", "16m")),
        # Apache and lighttpd take the first match, nginx the longest.
        "locations": sorted(locations, key=lambda location: -len(location["prefix"])),
        "snippet": _snippet(f"{name}.snippets", given.get("snippets"), server),
    }
    prefixes = [location["prefix"] for location in locations]
    if len(set(prefixes)) != len(prefixes):
        raise Invalid(f"{name} has two locations with the same path. Keep one.")
    if not site["root"] and ("/" not in prefixes or site["php"] or site["fallback"]):
        raise Invalid(
            f"{name} has no root. Give its document root, or proxy the path / and use neither php nor fallback."
        )
    if site["root"] == "/":
        raise Invalid(f"{name}.root is /, which would publish the whole host. Give the site's own directory.")
    if site["redirect_to_https"] and not (site["certificate"] or terminated):
        raise Invalid(f"{name} redirects to HTTPS but has no certificate. Give it one.")
    site["root"] = site["root"].rstrip("/") or "/nonexistent"
    return site


def _check_names(sites: list[dict[str, Any]]) -> None:
    """Refuse the lists for which the three servers would pick different sites."""
    earlier: set[str] = set()
    wildcards: list[str] = []
    for index, site in enumerate(sites):
        if index and not site["names"]:
            raise Invalid(
                f"webserver_sites[{index}] has no names, and only the first site is reached without. Name it."
            )
        for host in site["names"]:
            if host in earlier or any(fnmatch.fnmatchcase(host, pattern) for pattern in wildcards):
                raise Invalid(
                    f"An earlier site in webserver_sites already takes {host}. Remove the name, or move its site up."
                )
        earlier.update(site["names"])
        wildcards.extend(host for host in site["names"] if host.startswith("*"))


def _location(name: str, value: Any, server: str) -> dict[str, Any]:
    given = values.fields(name, value, LOCATION_KEYS)
    kinds = [kind for kind in LOCATION_KINDS if kind in given]
    if len(kinds) != 1:
        raise Invalid(f"{name} needs exactly one of: {', '.join(LOCATION_KINDS)}.")
    kind = kinds[0]
    path = values.path(f"{name}.path", given.get("path"))
    # `prefix` always ends in a slash: without it, nginx lets /assets../ climb out of an alias.
    location: dict[str, Any] = {"path": path, "prefix": path.rstrip("/") + "/"}
    if kind == "proxy":
        location |= _backend(f"{name}.proxy", given[kind])
    elif path == "/":
        raise Invalid(f"{name} uses {kind} for the path /. Use the site's root or fallback for that.")
    else:
        target = values.path(f"{name}.{kind}", given[kind])
        location[kind] = target if kind == "rewrite" else target.rstrip("/") + "/"
    if "cache" in given:
        if kind != "proxy" or server != "nginx":
            raise Invalid(f"{name}.cache works only for a proxy location on nginx. Remove it, or use a snippet.")
        location["cache"] = values.duration(f"{name}.cache", given["cache"])
    return location


def _backend(name: str, value: Any) -> dict[str, Any]:
    found = re.fullmatch(r"(?:http://)?([a-z0-9.-]+|\[[0-9a-f:]+\])(?::([0-9]+))?/?", values.word(value))
    if not found:
        raise Invalid(
            f"{name} is not of the form http://host:port. The path is passed on as it is; for more, use a snippet."
        )
    port = values.port(f"The port of {name}", found[2] or 80)
    return {"proxy": f"http://{found[1]}:{port}", "host": found[1].strip("[]"), "port": port}
