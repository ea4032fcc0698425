"""Build the layer of a decoy's root that is particular to one farm."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import shutil
import stat
from pathlib import Path, PurePosixPath
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: decoy_layer
short_description: Build the layer of a decoy's root that is particular to one farm
description:
  - Writes the entries to a new folder in the image and points the link C(site) at it, unless it holds them already.
  - A layer is never changed, since decoys have it mounted. The one before stays for the sessions that still use it.
author: The honeyfarm project
options:
  image:
    description: The folder that holds C(base) and C(site).
    type: path
    required: true
  entries:
    description:
      - Each has C(path), and may have C(type) (C(file), C(directory) or C(link)), C(mode), C(mtime_ns) and C(owner).
      - A file has C(content) or C(base64), which with C(append) follows that of the base
        (or of the base's file that it names), after the patterns in C(replace) are applied to it.
      - A link has C(target).
      - Of two entries for one path, the later counts.
    type: list
    elements: dict
    required: true
"""

Entry = dict[str, Any]


class Layer:
    """A folder that overlayfs will lay over the base."""

    def __init__(self, root: Path, base: Path) -> None:
        self.root, self.base = root, base

    def directory(self, path: PurePosixPath) -> Path:
        """Make a directory and its parents. Each hides the base's owner and mode, so it takes them on."""
        here, below = self.root, self.base
        for part in path.parts[1:]:
            here, below = here / part, below / part
            if here.is_symlink() or below.is_symlink():
                raise ValueError(f"{path} leads through {part}, a link in decoys. List the path that it points to.")
            if not here.is_dir():
                here.mkdir(0o755)
                if below.is_dir():
                    original = below.stat()
                    os.chown(here, original.st_uid, original.st_gid)
                    here.chmod(stat.S_IMODE(original.st_mode))
        return here

    def add(self, entry: Entry) -> None:
        path, kind = PurePosixPath(entry["path"]), entry.get("type", "file")
        made = self.directory(path) if kind == "directory" else self.directory(path.parent) / path.name
        if kind == "link":
            made.symlink_to(entry["target"])
            return
        if kind == "file":
            source = path if entry.get("append") is True else entry.get("append")
            before = (self.base / PurePosixPath(source).relative_to("/")).read_bytes() if source else b""
            for pattern, replacement in entry.get("replace", {}).items():
                before = re.sub(pattern.encode(), replacement.encode(), before)
            content = base64.b64decode(entry["base64"]) if "base64" in entry else entry["content"].encode()
            made.write_bytes(before + content)
        if "mtime_ns" in entry:
            os.utime(made, ns=(int(entry["mtime_ns"]),) * 2)
        if "owner" in entry:
            os.chown(made, entry["owner"], entry["owner"])
        if "mode" in entry:
            made.chmod(int(entry["mode"], 8))


def publish(image: Path, name: str, entries: list[Entry]) -> None:
    link, layer, draft = image / "site", image / name, image / "site-draft"
    previous = link.resolve()
    if not layer.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        for entry in {entry["path"]: entry for entry in entries}.values():
            Layer(draft, image / "base").add(entry)
        draft.rename(layer)
    draft.unlink(missing_ok=True)
    draft.symlink_to(name)
    draft.replace(link)
    for old in image.glob("site-*"):
        if old.name not in (name, previous.name):
            shutil.rmtree(old)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "image": {"type": "path", "required": True},
            "entries": {"type": "list", "elements": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    # Ansible returns the parameters with the result, and these can be large.
    image, entries = Path(module.params["image"]), module.params.pop("entries")
    name = "site-" + hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()[:16]
    changed = (image / "site").resolve().name != name or not (image / name).is_dir()
    if changed and not module.check_mode:
        os.umask(0o022)
        try:
            publish(image, name, entries)
        except (OSError, ValueError) as error:
            module.fail_json(msg=f"Cannot build the decoys' files: {error}")
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
