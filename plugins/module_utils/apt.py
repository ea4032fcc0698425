"""Change a node's packages without a question, and without touching its configuration files."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

_QUIET = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C", "NEEDRESTART_SUSPEND": "1"}


def apt_get(module: AnsibleModule, *arguments: str) -> str:
    options = ("--yes", "--quiet", "-oDpkg::Options::=--force-confold", "-oDPkg::Lock::Timeout=300")
    return str(module.run_command(["apt-get", *options, *arguments], check_rc=True, environ_update=_QUIET)[1])


def finish_interrupted(module: AnsibleModule) -> None:
    """apt does nothing until dpkg has. A package that cannot be configured is for apt to replace."""
    module.run_command(["dpkg", "--configure", "--pending", "--force-confold"], environ_update=_QUIET)
