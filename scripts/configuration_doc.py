#!/usr/bin/env python3
"""Rewrite the generated parts of docs/configuration.md and docs/cves.md from the argument specs and the catalogue."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
MARKER = "<!-- scripts/configuration_doc.py writes everything below. -->\n"
# What operators set most comes first. Other roles follow by name.
FIRST = ("honeypatch", "redaction", "decoy", "webserver", "loadbalancer")
CVE_COLUMNS = {
    "id": "CVE",
    "server": "Server",
    "summary": "Flaw",
    "versions": "Affected",
    "class": "Class",
    "executes": "Runs a program",
    "needs": "The site needs",
    "trigger": "Diverts on",
    "false_alarms": "False alarms",
    "decoy_shows": "The attacker sees",
}


def paragraphs(text: str | list[str]) -> list[str]:
    return [" ".join(part.split()) for part in ([text] if isinstance(text, str) else text)]


def table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(heads), ["---" for _ in heads], *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def option_rows(options: Mapping[str, Any], parent: str = "") -> Iterator[list[str]]:
    for name, option in options.items():
        default = "required" if option.get("required") else ""
        if "default" in option:
            value = option["default"]
            default = f"`{value if isinstance(value, str) and value else json.dumps(value)}`"
        yield [f"`{parent}{name}`", default, " ".join(paragraphs(option["description"]))]
        yield from option_rows(option.get("options", {}), f"{parent}{name}{'[]' if option['type'] == 'list' else ''}.")


def catalogue() -> Iterator[str]:
    entries = [yaml.safe_load(file.read_text()) for file in ROOT.glob("patches/*/cves/CVE-*.yml")]
    entries.sort(key=lambda entry: (entry["server"], entry["id"]))
    for entry in entries:
        entry["id"] += f" (opt-in, needs `{entry['bait']}s`)" if entry["opt_in"] else ""
    yield "## The catalogue"
    yield "By default, a request that runs a program goes to a decoy host, and any other to a decoy on the web node."
    yield table(CVE_COLUMNS.values(), ([str(entry[key]) for key in CVE_COLUMNS] for entry in entries))
    personas = [
        each for file in sorted(ROOT.glob("patches/*/personas.yml")) for each in yaml.safe_load(file.read_text())
    ]
    yield "## The personas"
    yield table(
        ("Name", "Banner", "That version had"),
        ([f"`{each['name']}`", f"`{each['banner']}`", ", ".join(each["cves"])] for each in personas),
    )


def variables() -> Iterator[str]:
    yield "## Variables"
    for role in dict.fromkeys([*FIRST, *sorted(path.name for path in (ROOT / "roles").iterdir())]):
        spec = yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]
        if spec.get("options"):
            yield f"### `{role}`: {spec['short_description']}"
            yield from paragraphs(spec.get("description", []))
            yield table(("Variable", "Default", "Meaning"), option_rows(spec["options"]))


def pages() -> Iterator[tuple[Path, str]]:
    for name, sections in {"configuration.md": variables, "cves.md": catalogue}.items():
        page = ROOT / "docs" / name
        yield page, page.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(sections()) + "\n"


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text)
