"""The filter behind audit.yml."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils import stories


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"story_findings": stories.findings}
