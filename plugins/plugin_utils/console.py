"""Turn the console role's variables into console.yml."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from typing import Any

from . import values
from .values import Invalid


def _listen(given: Mapping[str, Any]) -> str:
    typed = values.word(given["address"]).strip("[]")
    try:
        address = ipaddress.ip_address("127.0.0.1" if typed == "localhost" else typed)
    except ValueError:
        raise Invalid(f"console_address is {typed!r}. Give an address of the monitor, or 0.0.0.0 for all.") from None
    port = values.whole_number("console_port", given["port"], 1024, 65535)
    return f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}"


def _proxy(given: Mapping[str, Any]) -> dict[str, Any]:
    networks = values.networks("console_proxy_addresses", given["proxy_addresses"])
    header = str(given["proxy_user_header"]).strip()
    admins = [str(name).strip() for name in values.words(given["proxy_admins"])]
    if not re.fullmatch(r"[A-Za-z0-9_-]+", header):
        raise Invalid(f"console_proxy_user_header is {header!r}. Give a header's name, such as X-Forwarded-User.")
    if admins and not networks:
        raise Invalid("console_proxy_admins names users, but there is no proxy. Set console_proxy_addresses too.")
    return {"addresses": [str(network) for network in networks], "user_header": header, "admins": admins}


def settings(given: Mapping[str, Any], pem_path: str) -> dict[str, Any]:
    found = {"listen": _listen(given), "proxy": _proxy(given)}
    if not (pem := str(given["certificate"] or "").strip()):
        return found
    if "-----BEGIN CERTIFICATE-----" not in pem or "PRIVATE KEY-----" not in pem:
        raise Invalid(
            "console_certificate must be the text of a certificate chain and its key, as PEM. "
            "Read a file with \"{{ lookup('file', 'console.pem') }}\"."
        )
    return {**found, "certificate": pem_path}
