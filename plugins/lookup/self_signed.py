"""Read a self-signed certificate and its key, making them on first use."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils import self_signed

DOCUMENTATION = """
name: self_signed
short_description: Read a self-signed certificate for localhost and its key, making them on first use
description: For labs. Like the password lookup, it keeps its result in a file on the controller.
options:
  _terms:
    description: The PEM file on the controller.
    required: true
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[str]:
        return [self_signed.read(Path(term)) for term in terms]
