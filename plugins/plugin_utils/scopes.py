"""The virtual hosts, listeners and paths to which a CVE or a persona is limited."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from . import values
from .values import Invalid

Scope = dict[str, list[Any]]


def _path(name: str, value: Any) -> str:
    text = str(value).strip()
    if not re.fullmatch(r"/[!-~]*", text):
        raise Invalid(f"{name} holds {value!r}. Give the start of a URL as clients send it, such as /old/.")
    return text


_READERS = {"hosts": values.host_name, "ports": values.port, "paths": _path}
KEYS = tuple(_READERS)


def read(name: str, given: Mapping[str, Any]) -> Scope:
    """Return the limits among the given keys."""
    scope: Scope = {}
    for key, reader in _READERS.items():
        if key in given:
            scope[key] = sorted({reader(f"`{key}` of {name}", item) for item in values.words(given[key])})
            # Taking it for no limit would arm more than was meant, whenever a computed list comes out empty.
            if not scope[key]:
                raise Invalid(f"`{key}` of {name} is empty. List at least one, or remove the key to have no limit.")
    return scope


def _takes_in(listed: Any, item: Any) -> bool:
    return bool(item == listed or (str(listed).startswith("*") and item.endswith(listed[1:])))


def contains(outer: Mapping[str, Any], inner: Mapping[str, Any]) -> bool:
    """Return whether every host and port of inner is also one of outer."""
    return all(
        inner.get(key) and all(any(_takes_in(listed, item) for listed in outer[key]) for item in inner[key])
        for key in ("hosts", "ports")
        if outer.get(key)
    )
