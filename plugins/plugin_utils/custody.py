"""Check key custody's settings, and work out what each PEM file and each store is to hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..module_utils import key_handles
from . import agent, values
from .values import Invalid

MODES = ("off", "local", "host")
MAX_USERS = 30
Variables = Mapping[str, Any]


def mode(value: Any) -> str:
    # YAML reads a bare `off` as false.
    return "off" if values.word(value) in ("false", "no") else values.choice("key_custody_mode", value, MODES)


def _serves_tls(host: str, groups: Mapping[str, list[str]], variables: Variables) -> bool:
    terminates = values.word(variables.get("haproxy_mode")) == "terminate"
    return host in groups.get("webservers", []) or (terminates and host in groups.get("loadbalancers", []))


def _plain(name: str, words: Iterable[Any]) -> list[str]:
    """These reach a command line through a unit's environment."""
    found = [str(word).strip() for word in words]
    for word in found:
        if not re.fullmatch(r"\w[\w.-]{0,63}", word, re.ASCII):
            raise Invalid(f"{name} holds {word!r}. Use names of at most 64 letters, digits and ._-")
    return found


def settings(
    given: Variables, host: str, groups: Mapping[str, list[str]], hostvars: Mapping[str, Variables]
) -> Variables:
    """Return what one host needs. A balancer that only passes TLS through has no `tls`, and is left alone."""
    chosen, key_hosts = mode(given["mode"]), _plain("The group key_hosts", groups.get("key_hosts", []))
    users = _plain("key_custody_users", values.words(given["users"]))
    if len(users) > MAX_USERS:
        raise Invalid(f"key_custody_users names {len(users)} users. Name at most {MAX_USERS}.")
    tls = given["has_certificates"] or _serves_tls(host, groups, given)
    if tls and chosen == "host" and not key_hosts:
        raise Invalid("key_custody_mode is host, but the group key_hosts is empty. Add a host to it, or use local.")
    if host in key_hosts:
        for group in ("webservers", "loadbalancers", "decoy_hosts"):
            if host in groups.get(group, []):
                raise Invalid(f"{host} is in key_hosts and in {group}, which attackers reach. Take it out of one.")
    listens = host in key_hosts and given["key_host"]
    relays = tls and chosen == "host"
    if (listens or relays) and not given["state_dir"]:
        raise Invalid("Set honeyfarm_state_dir to a private folder on the controller, for the key hosts' authority.")
    nodes = {*groups.get("webservers", []), *groups.get("loadbalancers", [])} if listens else set()

    def endpoint(name: str) -> str:
        return agent.endpoint(name, hostvars[name], given["port"], "key_custody_port")

    return {
        "mode": chosen if tls else "off",
        "tls": tls or chosen == "off",
        "ssh": values.flag("key_custody_ssh", given["ssh"]),
        "users": users,
        "hosts": [f"{name}={endpoint(name)}" for name in key_hosts] if relays else [],
        "listen": endpoint(host) if listens else "",
        "callers": _plain("The inventory", sorted(nodes)),
    }


def plan(
    pems: list[Variables],
    found: Mapping[str, str],
    fetched: list[Mapping[str, str]],
    spare: list[Variables],
    chosen: str,
) -> Variables:
    """Return the text for each path, each path's key, and the stores' files.

    `found` has the node's files that `pems` does not overwrite. The key for a handle among them comes from a key
    host's answer in `fetched`, or else from the inventory's certificates in `spare`.
    """
    texts = {item["path"]: item["pem"] for item in pems if item["pem"]} | dict(found)
    known = {key: text for answer in fetched for key, text in answer.items()}
    result: dict[str, dict[str, str]] = {"files": {}, "ids": {}, "stored": {}}
    for path, text in texts.items():
        try:
            if key_handles.handles(text := key_handles.join(text, known)):
                for item in spare:
                    text = key_handles.join(text, key_handles.split(item["pem"], "")[1])
            if lost := key_handles.handles(text):
                if key_handles.mode_of(text) != chosen:
                    raise key_handles.Unsuitable(
                        "is in no store that answers, nor in the inventory. Bring its key host back, or delete the file"
                    )
                result["ids"][path] = lost[0].id
            elif chosen != "off":
                text, stored = key_handles.split(text, key_handles.SOCKETS[chosen])
                for key, file in stored.items():
                    result["ids"][path], result["stored"][key] = key, file
        except key_handles.Unsuitable as problem:
            raise Invalid(f"The key for {path} {problem}.") from None
        result["files"][path] = text
    return result
