"""Take a web node out of HAProxy's rotation, or put it back."""

from __future__ import annotations

import csv
import socket
import time
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: balancer_node
short_description: Take a web node out of HAProxy's rotation, or put it back
description:
  - Runs on a balancer. A node that HAProxy does not know, or that is the only one of its pool, is left as it is.
  - It refuses to drain the last healthy node of a pool.
author: The honeyfarm project
options:
  node: {description: The node's name in HAProxy., required: true}
  state: {description: With C(ready) it also waits until the node is healthy., choices: [drain, ready], required: true}
"""

RETURN = """
drained: {description: Whether the node gets no new connection from this balancer., returned: success, type: bool}
"""

API = Path("/run/haproxy/admin.sock")
PATIENCE = 60


def ask(command: str) -> str:
    with socket.socket(socket.AF_UNIX) as api:
        api.connect(str(API))
        api.sendall(f"{command}\n".encode())
        return api.makefile().read().strip()


def pools(node: str) -> dict[str, dict[str, str]]:
    """Return the status of each node in each backend that checks this one. The others follow those."""
    try:
        rows = list(csv.DictReader(ask("show stat -1 4 -1").splitlines()))
    except (FileNotFoundError, ConnectionRefusedError):
        return {}
    names = {row["# pxname"] for row in rows if row["svname"] == node and not row["tracked"]}
    return {name: {row["svname"]: row["status"] for row in rows if row["# pxname"] == name} for name in names}


def main() -> None:
    module = AnsibleModule(
        {"node": {"required": True}, "state": {"choices": ["drain", "ready"], "required": True}},
        supports_check_mode=True,
    )
    node, state = module.params["node"], module.params["state"]
    shared = {name: pool for name, pool in pools(node).items() if len(pool) > 1 or state == "ready"}
    for name, pool in shared.items():
        if state == "drain" and [each for each, status in pool.items() if status.startswith("UP")] == [node]:
            module.fail_json(msg=f"{node} is the last healthy node of {name}, so it stays. Repair the others first.")
    changes = [name for name, pool in shared.items() if pool[node].startswith("DRAIN") != (state == "drain")]
    if not module.check_mode:
        for name in shared:
            if complaint := ask(f"set server {name}/{node} state {state}"):
                module.fail_json(msg=f"HAProxy refuses: {complaint}")
        deadline = time.monotonic() + PATIENCE
        while state == "ready" and not all(pool[node].startswith("UP") for pool in pools(node).values()):
            if time.monotonic() > deadline:
                module.fail_json(msg=f"{node} fails HAProxy's health check. See `journalctl -u haproxy` there.")
            time.sleep(0.2)
    module.exit_json(changed=bool(changes), drained=bool(shared) and state == "drain")


if __name__ == "__main__":
    main()
