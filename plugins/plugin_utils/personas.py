"""Decide which old version each server poses as."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import catalogue, scopes, values
from .values import Invalid


def by_server(setting: Any) -> dict[str, catalogue.Entry]:
    """Return the personas that honeypatch_persona names, each with its hosts and ports."""
    known = {persona["name"]: persona for persona in catalogue.personas()}
    chosen: dict[str, catalogue.Entry] = {}
    for item in values.words(setting):
        given = item if isinstance(item, Mapping) else {"name": item}
        given = values.fields("An item of honeypatch_persona", given, ("name", "hosts", "ports"), keep_empty=True)
        name = values.word(given.get("name", "")).replace("/", "-")
        if name not in known:
            raise Invalid(f"honeypatch_persona holds {item!r}, which is no persona. Choose from: {', '.join(known)}.")
        scope = scopes.read(f"{name} in honeypatch_persona", given)
        persona: catalogue.Entry = {**known[name], "hosts": [], "ports": [], **scope}
        if chosen.setdefault(persona["server"], persona) != persona:
            raise Invalid(f"honeypatch_persona gives {persona['server']} two personas. Keep one.")
    return chosen


def of_server(setting: Any, server: str) -> catalogue.Entry:
    """Return a server's persona, or an empty mapping."""
    return by_server(setting).get(server, {})
