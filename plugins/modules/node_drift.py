"""Find what was changed on a web node by hand, or not yet rolled out."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import servers

DOCUMENTATION = """
module: node_drift
short_description: Find what was changed on a web node by hand, or not yet rolled out
description: Changes nothing.
author: The honeyfarm project
options:
  server: {description: The node's server., choices: [nginx, apache, lighttpd], required: true}
  policy: {description: The agent's C(honeypatch.yml) as the inventory has it., type: dict, required: true}
"""

RETURN = """
findings: {description: One sentence for each with its cure., returned: always, type: list}
"""

SETTINGS = Path("/etc/honeyfarm/conf.d")


def findings(server: str, policy: dict[str, Any]) -> Iterator[str]:
    for file in sorted(SETTINGS.glob("*.yml")):
        if not file.read_bytes().startswith(b"# Written by Ansible"):
            yield f"{file} is not from a playbook. Move its settings into the inventory."
    status = json.loads(servers.run("honeyfarm", "status", "--json").stdout or "{}")
    have = {rule["cve"]: bool(rule.get("observe")) for rule in status.get("rules", []) if "cve" in rule}
    wanted = {cve: bool(rule.get("observe")) for cve, rule in policy.get("cves", {}).items()}
    states = {None: "off", True: "observed", False: "armed"}
    for cve in [] if status.get("off") else sorted(have | wanted):
        if have.get(cve) != wanted.get(cve):
            here, there = states[have.get(cve)], states[wanted.get(cve)]
            yield f"{cve} is {here} here and {there} in the inventory. Run honeypatch.yml."
    names = (servers.SERVERS[server].package, "honeyfarm", "libhoneyfarm0")
    for line in servers.run("dpkg", "--verify", *names).stdout.splitlines():
        path = line[line.index("/") :]
        if path.startswith(("/usr/bin/", "/usr/sbin/", "/usr/lib/")):
            yield f"{path} is not as its package has it. Find out why, and reinstall the package."


def main() -> None:
    module = AnsibleModule(
        {"server": {"choices": list(servers.SERVERS), "required": True}, "policy": {"type": "dict", "required": True}},
        supports_check_mode=True,
    )
    module.exit_json(findings=list(findings(**module.params)))


if __name__ == "__main__":
    main()
