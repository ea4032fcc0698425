"""Work out which certificates to order over ACME, from what the controller's state folder holds."""

from __future__ import annotations

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from . import values
from .values import Invalid

CHALLENGE_PATH = "/.well-known/acme-challenge/"
CHALLENGE_DIR = "/var/lib/honeyfarm-acme/"


def _folder(state_dir: str) -> Path:
    if not state_dir:
        raise Invalid("Set honeyfarm_state_dir to a private folder on the controller, for the ACME keys.")
    return Path(state_dir, "acme")


def _wanted(setting: Any, state_dir: str) -> list[dict[str, Any]]:
    wanted = []
    for name, item in values.items("acme_certificates", setting):
        given = values.fields(name, item, ("path", "names"))
        path = values.path(f"{name}.path", given.get("path"))
        names = list(dict.fromkeys(values.host_name(f"{name}.names", n) for n in values.words(given.get("names"))))
        if not 0 < len(names) <= 100 or any(each.startswith("*") for each in names):
            raise Invalid(f"{name} needs 1 to 100 names. A challenge over HTTP cannot prove a wildcard.")
        stem = _folder(state_dir) / f"{Path(path).stem}-{hashlib.sha256(path.encode()).hexdigest()[:8]}"
        wanted.append({"path": path, "names": names, "key": f"{stem}.key", "chain": f"{stem}.crt"})
    if len({each["path"] for each in wanted}) < len(wanted):
        raise Invalid("acme_certificates has two items with the same path. Put their names into one.")
    return wanted


def _is_due(item: dict[str, Any], directory: str) -> bool:
    from cryptography import x509

    issuer = Path(f"{item['chain']}.directory")
    if not Path(item["chain"]).exists() or not issuer.exists() or issuer.read_text() != directory:
        return True
    certificate = x509.load_pem_x509_certificates(Path(item["chain"]).read_bytes())[0]
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    # A share of the lifetime, since authorities are shortening it.
    renew = end - datetime.now(UTC) < (end - start) / 3
    return renew or set(names.get_values_for_type(x509.DNSName)) != set(item["names"])


def orders(setting: Any, state_dir: str, directory: Any, terms_agreed: Any) -> list[dict[str, Any]]:
    """Return the certificates that are missing, near their end, or for other names or from another authority."""
    wanted, url = _wanted(setting, state_dir), str(directory).strip()
    if wanted and not url.startswith("https://"):
        raise Invalid(f"acme_directory is {directory!r}. Give the https:// URL of your authority's directory.")
    if wanted and not values.flag("acme_terms_agreed", terms_agreed):
        raise Invalid(f"Read the terms of the authority at {url}, then set acme_terms_agreed to true.")
    return [item for item in wanted if _is_due(item, url)]


def pems(setting: Any, state_dir: str) -> list[dict[str, Any]]:
    """Return what to install. A server cannot start, and so answer a challenge, without a stand-in."""
    found = []
    for item in _wanted(setting, state_dir):
        if issued := Path(item["chain"]).exists():
            pem = Path(item["chain"]).read_text() + Path(item["key"]).read_text()
        else:
            from . import self_signed

            pem = self_signed.read(_folder(state_dir) / "stand-in.pem")
        found.append({"path": item["path"], "pem": pem, "keep": not issued})
    return found
