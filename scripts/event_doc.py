#!/usr/bin/env python3
"""Rewrite the field reference in docs/events.md from docs/event.schema.json."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from configuration_doc import ROOT, table

PAGE = ROOT / "docs/events.md"
SCHEMA = ROOT / "docs/event.schema.json"
MARKER = "<!-- scripts/event_doc.py writes everything below. -->\n"


def type_of(field: Mapping[str, Any]) -> str:
    if values := [field["const"]] if "const" in field else field.get("enum"):
        return ", ".join(f"`{value}`" for value in values)
    if field["type"] == "array":
        return f"array of {type_of(field['items'])}"
    return str(field.get("format", field["type"]))


def rows(parent: Mapping[str, Any], prefix: str = "", always: bool = True) -> Iterator[list[str]]:
    for name, field in parent.get("properties", {}).items():
        path, required = prefix + name, always and name in parent.get("required", [])
        if field["type"] == "object":
            yield from rows(field, f"{path}.", required)
        elif "description" not in field:
            raise ValueError(f"Give {path} a description in {SCHEMA.name}")
        else:
            yield [f"**`{path}`**" if required else f"`{path}`", type_of(field), field["description"]]
            yield from rows(field.get("items", {}), f"{path}[].", always=False)


def page() -> str:
    sections = [
        PAGE.read_text().partition(MARKER)[0] + MARKER.rstrip(),
        "## Fields",
        "Every event has the fields in bold. Any other is left out when it has no value.",
        table(("Field", "Type", "Holds"), rows(json.loads(SCHEMA.read_text()))),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
