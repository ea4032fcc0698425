"""Compare a node's packages with a honeyfarm build."""

from __future__ import annotations

import json
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import packages, servers

DOCUMENTATION = """
module: package_state
short_description: Compare a node's packages with a honeyfarm build
description: Changes nothing.
author: The honeyfarm project
options:
  versions:
    description: The version of each package in the build.
    type: dict
    default: {}
  wanted:
    description: Packages that the node has or will be given.
    type: list
    elements: str
    default: []
  debian:
    description: Also compare the servers' packages with Debian's newest.
    type: bool
    default: false
  record:
    description: The file that a rollout keeps on a node until it has returned it.
    type: path
    required: true
"""

RETURN = """
build: {description: The build that apt reads or nothing., returned: always, type: str}
installed: {description: The versions of the build's and the servers' packages., returned: always, type: dict}
outdated: {description: Those of the build that differ or are half installed., returned: always, type: list}
patched: {description: The servers' packages that are not Debian's own., returned: always, type: list}
not_debians: {description: With `debian` those and the ones that have an update., returned: always, type: list}
newer: {description: A sentence for each update from Debian that the build would undo., returned: always, type: list}
running: {description: The units that a change of packages must leave running., returned: always, type: list}
unfinished: {description: The record of a rollout that was cut short or nothing., returned: always, type: dict}
"""

UNITS = ("nginx", "apache2", "lighttpd", "honeyfarm-agent", "honeyfarm-monitor")


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "versions": {"type": "dict", "default": {}},
            "wanted": {"type": "list", "elements": "str", "default": []},
            "debian": {"type": "bool", "default": False},
            "record": {"type": "path", "required": True},
        },
        supports_check_mode=True,
    )
    versions: dict[str, str] = module.params["versions"]
    found = [each for each in packages.installed() if each.name in versions or each.source in packages.SERVER_SOURCES]
    installed = {each.name: each.version for each in found}
    coming = packages.candidates([name for name in module.params["wanted"] if name not in installed])
    of_servers = [each for each in found if each.source in packages.SERVER_SOURCES]
    patched = [each.name for each in of_servers if packages.SUFFIX in each.version or each.state != "installed"]
    newest = packages.candidates([each.name for each in of_servers] if module.params["debian"] else [])
    states = servers.run("systemctl", "is-active", *UNITS).stdout.split()
    record = Path(module.params["record"])
    module.exit_json(
        build=packages.build_in_use(),
        installed=installed,
        outdated=[
            each.name
            for each in found
            if each.name in versions and (each.version, each.state) != (versions[each.name], "installed")
        ],
        patched=patched,
        not_debians=patched + [name for name, version in newest.items() if packages.is_newer(version, installed[name])],
        newer=[
            f"{name} {version} is newer than the honey-patched build, {versions[name]}, and may hold security fixes."
            for name, version in (coming | installed).items()
            if name in versions and packages.is_newer(version, versions[name])
        ],
        running=[unit for unit, state in zip(UNITS, states, strict=False) if state in ("active", "reloading")],
        unfinished=json.loads(record.read_text()) if record.exists() else {},
    )


if __name__ == "__main__":
    main()
