#!/usr/bin/env python3
"""Rewrite each Terraform module's README.md from its variables, its outputs and the starter's use of it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from configuration_doc import ROOT, table

PLATFORMS = {"aws": "AWS", "lxd": "LXD"}


def blocks(platform: str, kind: str) -> dict[str, dict[str, str]]:
    """Return the one-line arguments of each variable or output, as `terraform fmt` lays them out."""
    text = (ROOT / "terraform" / platform / f"{kind}s.tf").read_text()
    found = re.findall(rf'^{kind} "(\w+)" {{\n(.*?)^}}', text, re.MULTILINE | re.DOTALL)
    return {name: dict(re.findall(r"^  (\w+) += (.+)$", body, re.MULTILINE)) for name, body in found}


def sections(platform: str) -> Iterator[str]:
    yield "<!-- scripts/terraform_doc.py writes this page. -->"
    yield f"# A farm on {PLATFORMS[platform]}"
    yield f"[The manual](../../docs/{platform}.md) describes what this module makes, and how far it has been tested."
    yield "## Example"
    yield f"```hcl\n{(ROOT / 'starter' / platform / 'main.tf').read_text()}```"
    yield "## Inputs"
    yield table(
        ("Name", "Type", "Default", "Meaning"),
        (
            [
                f"`{name}`",
                f"`{each['type'].removesuffix('({')}`",
                f"`{each['default']}`" if "default" in each else "required",
                json.loads(each["description"]),
            ]
            for name, each in blocks(platform, "variable").items()
        ),
    )
    yield "## Outputs"
    outputs = blocks(platform, "output").items()
    yield table(("Name", "Meaning"), ([f"`{name}`", json.loads(each["description"])] for name, each in outputs))


def pages() -> Iterator[tuple[Path, str]]:
    for platform in PLATFORMS:
        yield ROOT / "terraform" / platform / "README.md", "\n\n".join(sections(platform)) + "\n"


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text)
