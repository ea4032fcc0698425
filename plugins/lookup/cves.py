"""List the catalogue's CVEs that are not opt-in."""

from __future__ import annotations

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.arming import unrestricted_cves

DOCUMENTATION = """
name: cves
short_description: List the catalogue's CVEs that are not opt-in
description: The list grows with the catalogue, so an upgrade of the collection arms more.
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[str]:
        return unrestricted_cves()
