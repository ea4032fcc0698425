"""Compare a node's packages with a honeyfarm build."""

from __future__ import annotations

import platform
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: package_state
short_description: Compare a node's packages with a honeyfarm build
description:
  - Changes nothing. Fails if the node cannot run the build, or if using it would undo an update from Debian.
author: The honeyfarm project
options:
  versions:
    description: The version of each package in the build.
    type: dict
    required: true
  wanted:
    description: Packages that the node has or will be given.
    type: list
    elements: str
    default: []
  stamp:
    description: File that names the build in the node's repository.
    type: path
    required: true
"""

EXAMPLES = """
- name: Compare the node with the build
  honeyfarm.deploy.package_state:
    versions: {nginx: 1.26.3-3+deb13u1+honeyfarm1.0123456789ab}
    wanted: [nginx]
    stamp: /var/lib/honeyfarm-packages/stamp
"""

RETURN = """
installed:
  description: The installed version of each of the build's packages that the node has.
  returned: success
  type: dict
outdated:
  description: Those whose version is not the build's, or whose installation was cut short.
  returned: success
  type: list
  elements: str
running:
  description: The services that an upgrade of the outdated packages must leave running.
  returned: success
  type: list
  elements: str
stamp:
  description: The content of the stamp file, empty when there is none.
  returned: success
  type: str
"""

SERVICES = ("nginx", "apache2", "lighttpd", "honeyfarm-agent")


def debian_part(version: str) -> str:
    """Return the version of Debian's that a build of ours was made from."""
    return version.partition("+honeyfarm")[0]


def installed_packages(module: AnsibleModule, names: list[str]) -> list[list[str]]:
    """Return the name, version and state of each named package whose programs are on the node."""
    # dpkg-query fails when it does not know one of the names, and still lists the others.
    _, listing, _ = module.run_command(
        ["dpkg-query", "--show", "--showformat=${Package}\t${Version}\t${db:Status-Status}\n", *names]
    )
    rows = [line.split("\t") for line in listing.splitlines()]
    return [row for row in rows if row[2] not in ("not-installed", "config-files")]


def candidate_version(module: AnsibleModule, name: str) -> str | None:
    """Return the version that apt would install, if it knows the package."""
    _, record, _ = module.run_command(["apt-cache", "show", "--no-all-versions", name])
    return next((line.split()[1] for line in record.splitlines() if line.startswith("Version: ")), None)


def is_newer(module: AnsibleModule, version: str, built: str) -> bool:
    version, built = debian_part(version), debian_part(built)
    return version != built and module.run_command(["dpkg", "--compare-versions", version, "gt", built])[0] == 0


def running_services(module: AnsibleModule) -> list[str]:
    _, states, _ = module.run_command(["systemctl", "is-active", *SERVICES])
    return [service for service, state in zip(SERVICES, states.split(), strict=False) if state == "active"]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "versions": {"type": "dict", "required": True},
            "wanted": {"type": "list", "elements": "str", "default": []},
            "stamp": {"type": "path", "required": True},
        },
        supports_check_mode=True,
    )
    versions: dict[str, str] = module.params["versions"]

    release = platform.freedesktop_os_release()
    if (release["ID"], release.get("VERSION_ID"), platform.machine()) != ("debian", "13", "x86_64"):
        module.fail_json(
            msg=f"This host runs {release['PRETTY_NAME']} on {platform.machine()}. "
            "The packages are built for Debian 13 on x86_64: use such a host."
        )

    rows = installed_packages(module, list(versions))
    installed = {name: version for name, version, _ in rows}
    coming = {name: candidate_version(module, name) for name in module.params["wanted"] if name not in installed}
    for name, version in (coming | installed).items():
        if version and is_newer(module, version, versions[name]):
            module.fail_json(
                msg=f"{name} {version} is newer than the honey-patched build, {versions[name]}, and may hold "
                'security fixes. Build from the current source with "make packages", then run this again.'
            )

    outdated = [name for name, version, state in rows if (version, state) != (versions[name], "installed")]
    stamp = Path(module.params["stamp"])
    module.exit_json(
        installed=installed,
        outdated=outdated,
        running=running_services(module) if outdated else [],
        stamp=stamp.read_text() if stamp.exists() else "",
    )


if __name__ == "__main__":
    main()
