"""Hand a balancer's virtual address to another without breaking a connection."""

from __future__ import annotations

import socket
import time

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import servers, sockets

DOCUMENTATION = """
module: balancer_drain
short_description: Hand a balancer's virtual address to another without breaking a connection
description:
  - The balancer keeps the address until its own connections have ended. Meanwhile it passes the packets of each new
    connection to the successor, which answers them as its own. Then it stops keepalived.
  - With no virtual address, it stops HAProxy gracefully.
author: The honeyfarm project
options:
  address: {description: The virtual address or nothing., required: true}
  successors: {description: The other balancers by falling priority., type: list, elements: str, required: true}
  timeout: {description: Seconds to wait for connections., type: int, required: true}
"""

RETURN = """
left: {description: The connections that outlasted the timeout., returned: success, type: int}
"""

RULES = """
table ip honeyfarm
delete table ip honeyfarm
table ip honeyfarm {{
    set moved {{ type ipv4_addr . inet_service; flags dynamic; size 1048576; }}
    chain handover {{
        type filter hook prerouting priority raw;
        ip daddr {address} tcp flags & (syn | ack) == syn add @moved {{ ip saddr . tcp sport }}
        ip daddr {address} ip saddr . tcp sport @moved dup to {successor} drop
    }}
}}
"""
# Neighbours learn of the new holder within this many seconds.
TAKEOVER = 3


def serves(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=2).close()
    except OSError:
        return False
    return True


def hand_over(module: AnsibleModule, address: str, successor: str, ports: list[int]) -> int:
    module.run_command(["nft", "-f", "-"], data=RULES.format(address=address, successor=successor), check_rc=True)
    try:
        left = sockets.await_idle(ports, module.params["timeout"])
        module.run_command(["systemctl", "stop", "keepalived"], check_rc=True)
        time.sleep(TAKEOVER)
    finally:
        module.run_command(["nft", "delete", "table", "ip", "honeyfarm"], check_rc=True)
    return left


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "address": {"required": True},
            "successors": {"type": "list", "elements": "str", "required": True},
            "timeout": {"type": "int", "required": True},
        },
        supports_check_mode=True,
    )
    address, ports = module.params["address"], list(sockets.listening("haproxy"))
    if not ports or not module.params["successors"]:
        module.exit_json(changed=False, left=0)
    successor = next((each for each in module.params["successors"] if serves(each, ports[0])), None)
    if not successor:
        module.fail_json(msg="No other balancer answers, so this one stays. Repair the others first.")
    if module.check_mode:
        module.exit_json(changed=True, left=0)
    if address and servers.run("ip", "-oneline", "address", "show", "to", address).stdout:
        module.exit_json(changed=True, left=hand_over(module, address, str(successor), ports))
    stop = ("stop", "keepalived") if address else ("kill", "--kill-whom=main", "--signal=USR1", "haproxy")
    module.run_command(["systemctl", *stop], check_rc=True)
    left = sockets.await_idle(ports, module.params["timeout"])
    if not address:
        # Debian's unit has Restart=always, which only a stop overrides.
        module.run_command(["systemctl", "stop", "haproxy"], check_rc=True)
    module.exit_json(changed=True, left=left)


if __name__ == "__main__":
    main()
