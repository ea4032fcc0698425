"""Filters for the decoys' invented data."""

from __future__ import annotations

import hashlib
import string
from collections.abc import Callable

ALPHABET = string.ascii_letters + string.digits


def token(seed: str, length: int) -> str:
    """Return letters and digits that look random, and are a one-way function of the seed."""
    return "".join(ALPHABET[byte % len(ALPHABET)] for byte in hashlib.shake_256(seed.encode()).digest(length))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"invented_token": token}
