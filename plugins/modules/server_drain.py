"""Wait until a web server that gets no new connections has finished its old ones."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import servers, sockets

DOCUMENTATION = """
module: server_drain
short_description: Wait until a web server that gets no new connections has finished its old ones
description: If some last, it reloads the server gracefully, which closes each one that is between two requests.
author: The honeyfarm project
options:
  timeout: {description: Seconds to wait., type: int, required: true}
"""

RETURN = """
left: {description: The connections that outlasted the timeout., returned: success, type: int}
"""

# Busy connections mostly reach the server's limit of requests, and are then closed with notice.
GRACE = 2


def main() -> None:
    module = AnsibleModule({"timeout": {"type": "int", "required": True}})
    ports = {server.unit: list(sockets.listening(server.unit)) for server in servers.SERVERS.values()}
    busy = [unit for unit in ports if ports[unit] and sockets.await_idle(ports[unit], GRACE)]
    for unit in busy:
        module.run_command(["systemctl", "reload", unit])
    left = sum(sockets.await_idle(ports[unit], module.params["timeout"]) for unit in busy)
    if left:
        module.warn(f"{left} connections outlasted rollout_drain_timeout, and a restart will cut them.")
    module.exit_json(changed=bool(busy), left=left)


if __name__ == "__main__":
    main()
