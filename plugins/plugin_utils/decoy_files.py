"""The operator's own invented files."""

from __future__ import annotations

import posixpath
import re
from typing import Any

from . import values
from .values import Invalid

PLACEHOLDER = "@HONEYTOKEN@"
MAX_TOKEN_FILE = 64 << 10
MAX_FILES = 50


def _entry(item: Any) -> dict[str, str]:
    given = values.fields("An item of decoy_files", item, ("path", "content", "mode"))
    path, content = str(given.get("path", "")).strip(), given.get("content")
    mode = f"{given['mode']:o}" if isinstance(given.get("mode"), int) else str(given.get("mode", "644")).strip()
    if not path.startswith("/") or not isinstance(content, str):
        raise Invalid(f"The item of decoy_files for {path!r} needs an absolute `path`, and its `content` as text.")
    if not re.fullmatch("0?[0-7]{3}", mode):
        raise Invalid(f'{path} in decoy_files has a mode that is no permission. Write one in quotes, such as "0644".')
    if PLACEHOLDER in content and len(content.encode()) > MAX_TOKEN_FILE:
        raise Invalid(f"{path} in decoy_files holds {PLACEHOLDER}, so it must be 64 KiB or less.")
    return {"path": posixpath.normpath("/" + path.lstrip("/")), "content": content, "mode": mode}


def entries(items: Any) -> list[dict[str, str]]:
    """Return the entries of the decoys' layer."""
    if not isinstance(items, list) or len(items) > MAX_FILES:
        raise Invalid(f"decoy_files must be a list of at most {MAX_FILES} items, each with `path` and `content`.")
    return [_entry(item) for item in items]
