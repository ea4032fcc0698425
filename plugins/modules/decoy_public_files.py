"""Read the files that the operator allows decoys to show."""

from __future__ import annotations

import base64
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: decoy_public_files
short_description: Read the files that the operator allows decoys to show
description:
  - Returns C(entries) for C(decoy_layer).
  - Below a listed folder, links are not followed, and hidden names and what not everyone may read are left out.
author: The honeyfarm project
options:
  paths:
    description: Absolute paths of files and folders.
    type: list
    elements: str
    required: true
"""

MAX_BYTES = 16 << 20
MAX_ENTRIES = 5000
# The decoy's own system, and the node's secrets and state.
RESERVED = ["/boot", "/dev", "/etc", "/proc", "/root", "/run", "/sys", "/usr/bin", "/usr/sbin"]
RESERVED += ["/var/lib/honeyfarm", "/var/lib/honeyfarm-decoy", "/var/log"]


def checked(listed: str) -> Path:
    path = Path("/" + os.path.normpath(listed.strip()).lstrip("/"))
    if not listed.strip().startswith("/"):
        raise ValueError(f"{listed!r} is not an absolute path.")
    real = path.resolve()
    if any(
        p.is_relative_to(reserved) or Path(reserved).is_relative_to(p) for reserved in RESERVED for p in (path, real)
    ):
        raise ValueError(f"{path} is part of the system. List only content that any visitor may see.")
    if not real.exists():
        raise ValueError(f"{path} does not exist. Deploy it first, or take it off the list.")
    if not real.stat().st_mode & stat.S_IROTH:
        raise ValueError(f"{path} is not readable by everyone, so it is not public. Take it off the list.")
    return path


def walk(source: Path, shown: Path) -> Iterator[dict[str, str]]:
    mode = source.lstat().st_mode
    if stat.S_ISLNK(mode):
        yield {"path": str(shown), "type": "link", "target": os.readlink(source)}
    elif stat.S_ISDIR(mode) and mode & stat.S_IROTH:
        yield {"path": str(shown), "type": "directory"}
        for child in sorted(source.iterdir()):
            if not child.name.startswith("."):
                yield from walk(child, shown / child.name)
    elif stat.S_ISREG(mode) and mode & stat.S_IROTH:
        with open(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            content = base64.b64encode(file.read(MAX_BYTES + 1)).decode()
        # Servers make Last-Modified and ETag of this.
        modified = str(source.lstat().st_mtime_ns)
        shown_mode = "0755" if mode & stat.S_IXOTH else "0644"
        yield {"path": str(shown), "mode": shown_mode, "base64": content, "mtime_ns": modified}


def collect(paths: list[str]) -> list[dict[str, str]]:
    entries, size = [], 0
    for path in map(checked, paths):
        for entry in walk(path.resolve(), path):
            entries.append(entry)
            size += len(entry.get("base64", "")) * 3 // 4
            if size > MAX_BYTES or len(entries) > MAX_ENTRIES:
                raise ValueError(f"with {path} it passes {MAX_BYTES >> 20} MiB or {MAX_ENTRIES} files. List less.")
    return entries


def main() -> None:
    module = AnsibleModule(
        argument_spec={"paths": {"type": "list", "elements": "str", "required": True}},
        supports_check_mode=True,
    )
    try:
        module.exit_json(changed=False, entries=collect(module.params["paths"]))
    except (OSError, ValueError) as error:
        module.fail_json(msg=f"decoy_public_paths: {error}")


if __name__ == "__main__":
    main()
