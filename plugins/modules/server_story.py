"""Describe what a web node shows to attackers, and what they can reach."""

from __future__ import annotations

import json
import socket
import ssl
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import features, packages, probing, servers, sockets

DOCUMENTATION = """
module: server_story
short_description: Describe what a web node shows to attackers, and what they can reach
description: Changes nothing. It tries a TLS handshake on each of the server's ports, which the server may log.
options:
  server:
    description: The server to describe.
    choices: [nginx, apache, lighttpd]
    required: true
"""

RETURN = """
story:
  description: The node.
  returned: success
  type: dict
  contains:
    server: {description: As given., type: str}
    package: {description: The package of its program., type: str}
    version: {description: That package's version., type: str}
    left_out: {description: The CVEs that it was built without., type: list}
    "off": {description: Whether the off switch is set., type: bool}
    rules: {description: The rules in force as `honeyfarm status` gives them., type: list}
    exempt_sources: {description: Likewise., type: list}
    features: {description: The requirements of catalogue entries that its configuration meets., type: list}
    listeners: {description: Each `port` with the `protocols` that it offers over TLS., type: list}
"""

HONEYFARM = "/usr/bin/honeyfarm"


def handshake(address: tuple[str, int], preamble: bytes, version: ssl.TLSVersion) -> set[str]:
    context = probing.trusting_context()
    context.minimum_version = context.maximum_version = version
    context.set_alpn_protocols(["h2", "http/1.1"])
    try:
        with socket.create_connection(address, timeout=5) as plain:
            plain.sendall(preamble)
            with context.wrap_socket(plain) as tls:
                return {tls.version() or "", tls.selected_alpn_protocol() or "http/1.1"}
    except OSError:
        return set()


def protocols(address: tuple[str, int]) -> list[str]:
    versions = (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3)
    for preamble in sockets.PREAMBLES:
        if offered := {name for version in versions for name in handshake(address, preamble, version)}:
            return sorted(offered)
    return []


def main() -> None:
    module = AnsibleModule({"server": {"choices": list(servers.SERVERS), "required": True}}, supports_check_mode=True)
    server = module.params["server"]
    # With the agent down the command fails, and still prints the rules.
    status = json.loads(Path(HONEYFARM).exists() and servers.run(HONEYFARM, "status", "--json").stdout or "{}")
    if "rules" not in status:
        module.fail_json(msg="`honeyfarm status` gives no rules here. Run site.yml to install or upgrade the agent.")
    listening = sockets.listening(servers.SERVERS[server].unit)
    if not listening:
        module.fail_json(msg=f"{server} is not listening. Start it, or leave this node out with --limit.")
    try:
        met = features.of(server, servers.directives(server))
    except servers.ConfigError as error:
        module.fail_json(msg=f"{server} rejects its configuration. Correct what `{error}` reports on the node.")
    (package,) = packages.installed(servers.SERVERS[server].package)
    story = {
        "server": server,
        "package": package.name,
        "version": package.version,
        "left_out": package.left_out.split(),
        "off": bool(status.get("off")),
        "rules": status["rules"],
        "exempt_sources": status["exempt_sources"],
        "features": sorted(met),
        "listeners": [{"port": port, "protocols": protocols((host, port))} for port, host in sorted(listening.items())],
    }
    module.exit_json(changed=False, story=story)


if __name__ == "__main__":
    main()
