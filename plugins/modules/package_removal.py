"""Remove honeyfarm's own packages, and those that came with them."""

from __future__ import annotations

import re
import shutil

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import apt, packages

DOCUMENTATION = """
module: package_removal
short_description: Remove honeyfarm's own packages and repository, and the packages that came with them
description: A package stays if the host had it before, or if one that stays needs it.
author: The honeyfarm project
options:
  brought:
    description: Debian's packages that the roles install for honeyfarm alone.
    type: list
    elements: str
    default: []
"""


def unneeded(module: AnsibleModule) -> set[str]:
    needs_alone = (f"-oAPT::AutoRemove::{kind}Important=false" for kind in ("Recommends", "Suggests"))
    return set(re.findall(r"(?m)^Remv (\S+)", apt.apt_get(module, "--simulate", *needs_alone, "autoremove")))


def main() -> None:
    module = AnsibleModule({"brought": {"type": "list", "elements": "str", "default": []}}, supports_check_mode=True)
    have = packages.installed()
    ours = {
        each.name for each in have if packages.SUFFIX in each.version and each.source not in packages.SERVER_SOURCES
    }
    if module.check_mode or not (ours or packages.BUILDS.exists()):
        module.exit_json(changed=bool(ours) or packages.BUILDS.exists(), removed=sorted(ours))
    if patched := [each.name for each in have if packages.SUFFIX in each.version and each.name not in ours]:
        module.fail_json(msg=f"{', '.join(patched)} is still honey-patched, and needs the library. Run stock.yml.")
    names = {each.name for each in have}
    found = set(packages.FOUND.read_text().split()) if packages.FOUND.exists() else names
    apt.finish_interrupted(module)
    orphans = unneeded(module)
    if released := (ours | set(module.params["brought"]) - found) & names:
        module.run_command(["apt-mark", "auto", *released], check_rc=True)
    removed = sorted(ours | unneeded(module) - orphans - found)
    apt.apt_get(module, "purge", *removed)
    packages.SOURCE.unlink(missing_ok=True)
    shutil.rmtree(packages.BUILDS, ignore_errors=True)
    module.exit_json(changed=True, removed=removed)


if __name__ == "__main__":
    main()
