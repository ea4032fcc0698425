"""Describe how a node's services answer, or check that they answer no worse than before."""

from __future__ import annotations

import socket
import time
from contextlib import suppress
from itertools import product
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import probing, servers, sockets

DOCUMENTATION = """
module: node_health
short_description: Describe how a node's services answer, or check that they answer no worse than before
description: Asks for one page on each port of the web server, with and without TLS and the PROXY protocol.
author: The honeyfarm project
options:
  units: {description: The units that must run., type: list, elements: str, required: true}
  host: {description: The page's host., required: true}
  path: {description: The page's path., required: true}
  before: {description: What an earlier call returned as C(statuses)., type: dict}
"""

RETURN = """
statuses: {description: The best status that each port gave., returned: success, type: dict}
"""

PATIENCE = 15


def status(address: tuple[str, int], host: str, path: str) -> int | None:
    context = probing.trusting_context()
    found = None
    for tls, preamble in product((True, False), sockets.PREAMBLES):
        with suppress(OSError), socket.create_connection(address, probing.TIMEOUT) as plain:
            plain.sendall(preamble)
            with context.wrap_socket(plain, server_hostname=host) if tls else plain as connection:
                connection.sendall(f"GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n".encode())
                found = probing.answer(connection)[0] or found
        # 400 is also the answer to the wrong preamble.
        if found and found != 400:
            break
    return found


def statuses(given: dict[str, Any]) -> dict[str, int]:
    ports = {port: host for unit in given["units"] for port, host in sockets.listening(unit).items()}
    found = {str(port): status((host, port), given["host"], given["path"]) for port, host in ports.items()}
    return {port: code for port, code in found.items() if code}


def faults(given: dict[str, Any]) -> list[str]:
    dead = [unit for unit in given["units"] if servers.run("systemctl", "is-active", unit).returncode]
    if dead:
        return [f"{unit} is not running (see `journalctl -u {unit}`)" for unit in dead]
    now = statuses(given)
    return [
        f"port {port} answers {given['path']} with {now.get(port, 'nothing')}, and did with {code}"
        for port, code in given["before"].items()
        if port not in now or now[port] // 100 > max(code // 100, 3)
    ]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "units": {"type": "list", "elements": "str", "required": True},
            "host": {"required": True},
            "path": {"required": True},
            "before": {"type": "dict"},
        },
        supports_check_mode=True,
    )
    if module.params["before"] is None:
        module.exit_json(statuses=statuses(module.params))
    deadline = time.monotonic() + PATIENCE
    while found := faults(module.params):
        if time.monotonic() > deadline:
            module.fail_json(msg="; ".join(found))
        time.sleep(0.5)
    module.exit_json(statuses=module.params["before"])


if __name__ == "__main__":
    main()
