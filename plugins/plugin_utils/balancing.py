"""Turn the loadbalancer role's variables into what its template needs."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from typing import Any

from . import sites, values
from .values import Invalid

# Prefork workers that clients never get, so that a health check always finds one.
RESERVED_WORKERS = 16


def settings(
    given: Mapping[str, Any],
    groups: Mapping[str, list[str]],
    hostvars: Mapping[str, Mapping[str, Any]],
    node_defaults: Mapping[str, Any],
) -> dict[str, Any]:
    """Check the role's variables, given without their prefix. node_defaults are the webserver role's."""
    mode = values.choice("haproxy_mode", given["mode"], ("passthrough", "terminate"))
    # HAProxy reads 64 words of a line, and each certificate takes two of the bind line's.
    if mode == "terminate" and len(given["certificates"] or []) > 29:
        raise Invalid("HAProxy takes at most 29 certificates. Put several names into one, or use passthrough.")
    balancers = max(1, len(groups.get("loadbalancers", [])))
    pools: list[dict[str, Any]] = []
    for name, item in values.items("haproxy_pools", given["pools"]):
        pool = values.fields(name, item, ("group", "http_port", "https_port"))
        group = str(pool.pop("group", "")).strip()
        if group not in groups:
            raise Invalid(f"{name}.group is {group!r}, which the inventory lacks. Name a group of web nodes.")
        ports = {key.removesuffix("_port"): values.port(f"{name}.{key}", value) for key, value in pool.items()}
        if not ports:
            raise Invalid(f"{name} has no port. Give it http_port, https_port or both.")
        if mode == "terminate" and "https" in ports and not given["certificates"]:
            raise Invalid(f"haproxy_mode is terminate, so {name} needs a certificate. Set haproxy_certificates.")
        backends = len(ports) if mode == "passthrough" else 1
        nodes = [_node(host, hostvars[host], node_defaults, balancers * backends) for host in groups[group]]
        pools.append({"name": _identifier(group), "ports": ports, "nodes": nodes})
    taken = [port for pool in pools for port in pool["ports"].values()]
    if len(set(taken)) != len(taken) or len({pool["name"] for pool in pools}) != len(pools):
        raise Invalid("haproxy_pools uses a port or a group twice. Give each pool its own.")
    trusted = {
        key: values.networks(f"haproxy_{key}", given[key]) for key in ("proxy_protocol_from", "forwarded_for_from")
    }
    if trusted["forwarded_for_from"] and mode != "terminate":
        raise Invalid("haproxy_forwarded_for_from needs HAProxy to read requests. Set haproxy_mode to terminate.")
    return {key: [str(network) for network in networks] for key, networks in trusted.items()} | {
        "mode": mode,
        "shared": _shared(given.get("virtual_address"), sorted(groups.get("loadbalancers", [])), hostvars),
        "pools": pools,
        "ipv6": values.flag("haproxy_ipv6", given["ipv6"]),
        "idle_timeout": values.duration("haproxy_idle_timeout", given["idle_timeout"]),
    }


def _ipv4(name: str, value: Any) -> str:
    try:
        return str(ipaddress.IPv4Address(values.word(value)))
    except ValueError:
        raise Invalid(f"{name} is {value!r}. Balancers that share an address need IPv4, such as 192.0.2.10.") from None


def _shared(setting: Any, balancers: list[str], hostvars: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Return what keepalived needs, or nothing if the balancers share no address."""
    if not values.word(setting or ""):
        return {}
    address = _ipv4("haproxy_virtual_address", setting)
    own = {host: _ipv4(f"honeyfarm_address of {host}", hostvars[host].get("honeyfarm_address")) for host in balancers}
    if address in own.values():
        raise Invalid(f"haproxy_virtual_address, {address}, is a balancer's own. Give one that no host has.")
    return {
        "address": address,
        "addresses": own,
        "router": int(address.rpartition(".")[2]) or 255,
        "priorities": {host: max(1, 200 - 10 * rank) for rank, host in enumerate(balancers)},
    }


def _identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name)


def _node(host: str, variables: Mapping[str, Any], defaults: Mapping[str, Any], shares: int) -> dict[str, Any]:
    def setting(name: str) -> Any:
        return variables.get(name, defaults[name])

    address = values.networks(f"honeyfarm_address of {host}", variables.get("honeyfarm_address"))
    if len(address) != 1:
        raise Invalid(f"{host} has no honeyfarm_address. Set it to the address at which the balancers reach that host.")
    server = {values.word(variables["webserver_name"])} if "webserver_name" in variables else variables["group_names"]
    limit = 0
    if "apache" in server and values.word(setting("webserver_apache_mpm")) == "prefork":
        limit = max(1, (sites.apache_workers(setting("webserver_apache_workers")) - RESERVED_WORKERS) // shares)
    ip = address[0].network_address
    return {
        "name": _identifier(host),
        "address": f"[{ip}]" if ip.version == 6 else str(ip),
        "http": values.port(f"webserver_http_port of {host}", setting("webserver_http_port")),
        "https": values.port(f"webserver_https_port of {host}", setting("webserver_https_port")),
        "max_connections": limit,
        # lighttpd tells its backends the scheme that a PROXY v2 header gave it.
        "proxy_v2": "lighttpd" in server,
    }
