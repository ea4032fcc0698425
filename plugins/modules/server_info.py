"""Describe a node's web server."""

from __future__ import annotations

import os
import pwd
import re
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import servers

DOCUMENTATION = """
module: server_info
short_description: Describe a node's web server
description: Changes nothing, and works before the server is installed.
options:
  server:
    description: The server to describe.
    choices: [nginx, apache, lighttpd]
    required: true
  packages:
    description: Further packages to look for.
    type: list
    elements: str
    default: []
"""

RETURN = """
node:
  description: The server.
  returned: always
  type: dict
  contains:
    server: {description: As given., type: str}
    version: {description: Its package's version or nothing., type: str}
    patched: {description: Whether that is a honey-patched build., type: bool}
    running: {description: Whether it has a main process., type: bool}
    packages: {description: Those of the packages that are installed., type: list}
    users: {description: The node's accounts., type: list}
    modules: {description: Modules that it has loaded or would load., type: list}
    apache_enabled: {description: Names in Apache's mods-enabled., type: list}
    other_sites: {description: Enabled site files other than Debian's own., type: list}
    config_error: {description: A command that shows why it rejects its configuration or nothing., type: str}
"""

SITE_FILES = {
    "nginx": ("nginx/sites-enabled/*", "nginx/conf.d/*.conf"),
    "apache": ("apache2/sites-enabled/*.conf",),
    "lighttpd": ("lighttpd/conf-enabled/*.conf",),
}
DEBIAN_SITES = ("default", "000-default.conf", "99-unconfigured.conf", "90-javascript-alias.conf")


def installed(packages: list[str]) -> dict[str, str]:
    listing = servers.run(
        "dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package} ${Version}\n", *packages
    )
    return dict(re.findall(r"(?m)^installed (\S+) (\S+)$", listing.stdout))


def configured_modules(server: str) -> list[str]:
    if server == "apache":
        names = re.findall(r"(\w+)_module \(", servers.dump("/usr/sbin/apache2ctl", "-M"))
        return [f"mod_{name}" for name in names]
    loading = ("load_module", "server.modules")
    return [Path(words[-1]).name.removesuffix(".so") for words in servers.directives(server) if words[0] in loading]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "server": {"choices": list(servers.SERVERS), "required": True},
            "packages": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    server = module.params["server"]
    package = servers.SERVERS[server].package
    versions = installed([package, *module.params["packages"]])
    maps = os.fsdecode(servers.process_file(server, "maps"))
    # A module that was disabled stays in the server until it restarts.
    modules = re.findall(r"/(?:modules|lighttpd)/([^/\s]+)\.so\b", maps)
    config_error = ""
    try:
        modules += configured_modules(server)
    except servers.ConfigError as error:
        config_error = str(error)
    site_files = (file for pattern in SITE_FILES[server] for file in Path("/etc").glob(pattern))
    node = {
        "server": server,
        "version": versions.get(package, ""),
        "patched": "+honeyfarm" in versions.get(package, ""),
        "running": bool(maps),
        "packages": sorted(versions),
        "users": [user.pw_name for user in pwd.getpwall()],
        "modules": sorted(set(modules)),
        "apache_enabled": sorted(file.stem for file in Path("/etc/apache2/mods-enabled").glob("*.load")),
        "other_sites": sorted(str(file) for file in site_files if file.name not in DEBIAN_SITES),
        "config_error": config_error,
    }
    module.exit_json(changed=False, node=node)


if __name__ == "__main__":
    main()
