"""The annotation files, patches/*/audit.txt. docs/audit.md describes their lines."""

from __future__ import annotations

import re
from collections.abc import Iterable

FORMS = {
    "owner": (r"\w+\.\w+", "owner STRUCT.FIELD"),
    "secret": (r"\w+\.\w+", "secret STRUCT.FIELD"),
    "allocator": (r"\w+:[1-9]", "allocator FUNCTION:N, where argument N is the size"),
    "library": (r"[\w.+-]+", "library FILE, such as libz.so.1"),
}


def parse(lines: Iterable[str]) -> dict[str, set[str]]:
    """Return the words of each kind. Raises ValueError."""
    found: dict[str, set[str]] = {kind: set() for kind in FORMS}
    for line in lines:
        if not (words := line.partition("#")[0].split()):
            continue
        kind = words.pop(0).lower()
        if kind not in FORMS:
            raise ValueError(f"the annotation {line.strip()!r} must start with one of: {', '.join(FORMS)}")
        pattern, form = FORMS[kind]
        if not words or not all(re.fullmatch(pattern, word) for word in words):
            raise ValueError(f"the annotation {line.strip()!r} must have the form: {form}")
        found[kind].update(words)
    return found
