"""List the catalogue's CVEs that are not opt-in."""

from __future__ import annotations

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils import catalogue
from ..plugin_utils.arming import unrestricted_cves

DOCUMENTATION = """
name: cves
short_description: List the catalogue's CVEs that are not opt-in
description: The list grows with the catalogue and with honeypatch_extra_dirs, so an upgrade of either arms more.
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[str]:
        extra_dirs = self._templar.template((variables or {}).get("honeypatch_extra_dirs"))
        with catalogue.including(extra_dirs):
            return unrestricted_cves()
