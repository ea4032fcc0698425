"""Point apt at one build, or at none, and install given versions."""

from __future__ import annotations

import shutil

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import apt, packages

DOCUMENTATION = """
module: package_switch
short_description: Point apt at one honeyfarm build, or at none, and install given versions
description: Configuration files stay as they are, and no package is removed. The packages restart their services.
author: The honeyfarm project
options:
  build:
    description: A build that is unpacked on the node, or nothing for Debian's packages alone.
    required: true
  versions:
    description: The version for each package. With no build, a server's package gets Debian's newest instead.
    type: dict
    default: {}
  prune:
    description: Delete the other builds, after which there is no way back.
    type: bool
    default: false
"""


def point_apt_at(module: AnsibleModule, build: str) -> None:
    if not build:
        packages.SOURCE.unlink(missing_ok=True)
        return
    if not packages.FOUND.exists():
        packages.FOUND.write_text("\n".join(each.name for each in packages.installed()))
    folder = packages.BUILDS / build
    draft = folder / "source.list"
    draft.write_text(f"deb [signed-by={folder}/key.asc] file:{folder} ./\n")
    # A repository whose signature is bad never becomes one of the host's sources.
    only_ours = (f"-oDir::Etc::SourceList={draft}", "-oDir::Etc::SourceParts=-", "--no-list-cleanup")
    apt.apt_get(module, "update", "--error-on=any", *only_ours)
    module.atomic_move(str(draft), str(packages.SOURCE))


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "build": {"required": True},
            "versions": {"type": "dict", "default": {}},
            "prune": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    build, wanted = module.params["build"], module.params["versions"]
    moves = build != packages.build_in_use()
    if moves and not module.check_mode:
        point_apt_at(module, build)
    have = {each.name: each for each in packages.installed()}
    if not build:
        wanted = packages.candidates([n for n in wanted if n in have and have[n].source in packages.SERVER_SOURCES])
    changes = {
        name: version
        for name, version in wanted.items()
        if name not in have or (have[name].version, have[name].state) != (version, "installed")
    }
    if changes and not module.check_mode:
        apt.finish_interrupted(module)
        automatic = set(module.run_command(["apt-mark", "showauto"])[1].split()) & changes.keys()
        # Two builds of one Debian version have no order. The role has refused a true downgrade.
        options = ("--allow-downgrades", "--reinstall", "--no-remove", "--no-install-recommends")
        apt.apt_get(module, "install", *options, *(f"{name}={version}" for name, version in changes.items()))
        if automatic:
            module.run_command(["apt-mark", "auto", *automatic], check_rc=True)
    others = [path for path in packages.BUILDS.glob("*/") if path.name != build] if module.params["prune"] else []
    for path in [] if module.check_mode else others:
        shutil.rmtree(path)
    diff = {
        "before": "".join(f"{name} {have[name].version}\n" for name in changes if name in have),
        "after": "".join(f"{name} {version}\n" for name, version in changes.items()),
    }
    module.exit_json(changed=bool(moves or changes or others), diff=diff)


if __name__ == "__main__":
    main()
