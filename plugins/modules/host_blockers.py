"""List all that keeps honeyfarm off a host, without changing it."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import nesting, packages, sandboxing, servers

DOCUMENTATION = """
module: host_blockers
short_description: List all that keeps honeyfarm off a host, each with its cure
description: Tries what starting a decoy needs, in short-lived processes. Fails if it finds a blocker.
author: The honeyfarm project
options:
  server: {description: The host's web server or nothing., default: ""}
  arming: {description: Whether any CVE is to be armed., type: bool, default: false}
"""

DEBIAN = ("debian.org", "debian.net")


def system() -> Iterator[str]:
    release = platform.freedesktop_os_release()
    if (release["ID"], release.get("VERSION_ID"), platform.machine()) != ("debian", "13", "x86_64"):
        yield (
            f"This host runs {release['PRETTY_NAME']} on {platform.machine()}. "
            "The packages are built for Debian 13 on x86_64: use such a host."
        )
    if not Path("/run/systemd/system").is_dir():
        yield "This host does not run systemd, which starts the agent. Boot it with systemd."


def foreign_packages(server: str) -> Iterator[str]:
    unit = servers.SERVERS[server].unit
    for each in packages.installed(f"{unit}*", f"lib{unit}-mod-*"):
        if each.source == unit and not any(domain in each.maintainer for domain in DEBIAN):
            yield f"{each.name} {each.version} is not Debian's, and ours could not replace it. Move to Debian's first."
        if each.source == unit and each.wanted == "hold":
            yield f"{each.name} is on hold, so apt would not replace it. Run `apt-mark unhold {each.name}`."
    with suppress(OSError):
        program = os.readlink(f"/proc/{servers.unit_property(server, 'MainPID')}/exe").removesuffix(" (deleted)")
        if Path(program).name == unit and program != f"/usr/sbin/{unit}":
            yield f"The unit {unit} runs {program}, which our packages would not replace. Move to Debian's first."


def modules(server: str) -> Iterator[str]:
    with suppress(servers.ConfigError):
        if problem := servers.interpreter_problem(server, servers.modules(server)):
            yield problem


def main() -> None:
    module = AnsibleModule(
        {"server": {"default": ""}, "arming": {"type": "bool", "default": False}}, supports_check_mode=True
    )
    server = module.params["server"]
    found = [*system(), *nesting.blockers()]
    if server in servers.SERVERS and Path("/usr/bin/dpkg-query").exists() and Path("/run/systemd/system").is_dir():
        found += [*foreign_packages(server), *sandboxing.blockers(server)]
        found += modules(server) if module.params["arming"] else []
    if found:
        module.fail_json(msg="\n".join(found))
    module.exit_json(changed=False)


if __name__ == "__main__":
    main()
