"""The catalogue entries that ship with the collection, and those of the operator's patch folders."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from . import patch_folders

Entry = dict[str, Any]

_own: ContextVar[tuple[Entry, ...]] = ContextVar("own", default=())


@contextmanager
def including(extra_dirs: Any) -> Iterator[None]:
    """Let entries() also give those of the folders in honeypatch_extra_dirs."""
    before = _own.set(tuple(patch_folders.entries(extra_dirs, _shipped())) if extra_dirs else ())
    try:
        yield
    finally:
        _own.reset(before)


def entries() -> list[Entry]:
    """Return one entry per CVE and server, ordered by server and id."""
    return sorted([*_shipped(), *_own.get()], key=lambda entry: (entry["server"], entry["id"]))


@cache
def _shipped() -> list[Entry]:
    files = (Path(__file__).parents[2] / "patches").glob("*/cves/CVE-*.yml")
    return [yaml.load(file.read_bytes(), Loader=yaml.CSafeLoader) for file in files]


@cache
def personas() -> list[Entry]:
    """Return every persona, with the server that it is for."""
    files = sorted((Path(__file__).parents[2] / "patches").glob("*/personas.yml"))
    return [
        persona | {"server": persona["name"].partition("-")[0]}
        for file in files
        for persona in yaml.load(file.read_bytes(), Loader=yaml.CSafeLoader)
    ]
