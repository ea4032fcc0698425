"""Describe a node's web server."""

from __future__ import annotations

import pwd
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import packages, servers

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
    left_out: {description: The CVEs that it was built without., type: list}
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
    versions = {
        each.name: each.version
        for each in packages.installed(package, *module.params["packages"])
        if each.state == "installed"
    }
    modules, config_error = [], ""
    try:
        modules = servers.modules(server)
    except servers.ConfigError as error:
        config_error = str(error)
    site_files = (file for pattern in SITE_FILES[server] for file in Path("/etc").glob(pattern))
    node = {
        "server": server,
        "version": versions.get(package, ""),
        "patched": packages.SUFFIX in versions.get(package, ""),
        "left_out": packages.left_out(package),
        "running": bool(servers.process_file(server, "comm")),
        "packages": sorted(versions),
        "users": [user.pw_name for user in pwd.getpwall()],
        "modules": modules,
        "apache_enabled": sorted(file.stem for file in Path("/etc/apache2/mods-enabled").glob("*.load")),
        "other_sites": sorted(str(file) for file in site_files if file.name not in DEBIAN_SITES),
        "config_error": config_error,
    }
    module.exit_json(changed=False, node=node)


if __name__ == "__main__":
    main()
