"""The filters behind audit.yml."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils import catalogue, stories, vex


def _findings(*args: Any, extra_dirs: Any = None) -> list[str]:
    with catalogue.including(extra_dirs):
        return stories.findings(*args)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"story_findings": _findings, "openvex": vex.document}
