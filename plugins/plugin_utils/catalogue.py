"""The catalogue entries that ship with the collection."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import yaml

Entry = dict[str, Any]


@cache
def entries() -> list[Entry]:
    """Return one entry per CVE and server, ordered by server and id."""
    files = (Path(__file__).parents[2] / "patches").glob("*/cves/CVE-*.yml")
    loaded = (yaml.load(file.read_bytes(), Loader=yaml.CSafeLoader) for file in files)
    return sorted(loaded, key=lambda entry: (entry["server"], entry["id"]))


@cache
def personas() -> list[Entry]:
    """Return every persona, with the server that it is for."""
    files = sorted((Path(__file__).parents[2] / "patches").glob("*/personas.yml"))
    return [
        persona | {"server": persona["name"].partition("-")[0]}
        for file in files
        for persona in yaml.load(file.read_bytes(), Loader=yaml.CSafeLoader)
    ]
