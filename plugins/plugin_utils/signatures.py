"""Turn the signatures role's variables into the agent's settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import values

_MODES = ("observe", "approve", "block", "off")
_YEAR = 366 * 86400


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the content of signatures.yml."""
    # YAML reads a bare off as false.
    mode = "off" if given["mode"] is False else given["mode"]
    return {
        "signatures": {
            "mode": values.choice("signatures_mode", mode, _MODES),
            "expiry": values.duration("signatures_expiry", given["expiry"], _YEAR),
            "min_requests": values.whole_number("signatures_min_requests", given["min_requests"], 100, 100_000_000),
            "samples_per_second": values.whole_number(
                "signatures_samples_per_second", given["samples_per_second"], 1, 10_000
            ),
        }
    }
