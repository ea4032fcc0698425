"""Check the settings that hold secrets. No message here repeats what the operator wrote."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import acme, values
from .values import Invalid

KINDS = ("value", "file", "directive", "environment")


def secrets(setting: Any) -> list[dict[str, str]]:
    """Return each item of redaction_secrets as a mapping with one of KINDS."""
    found = []
    for name, item in values.items("redaction_secrets", setting):
        if isinstance(item, str) and item.strip().startswith("/"):
            raise Invalid(f"{name} could be a path or the secret itself. Write `file:` or `value:` before it.")
        given = dict(item) if isinstance(item, Mapping) else {"value": item}
        if len(given) != 1 or not given.keys() <= set(KINDS):
            raise Invalid(f"{name} must have exactly one of these keys: {', '.join(KINDS)}.")
        ((kind, text),) = given.items()
        if not isinstance(text, str) or not text.strip():
            raise Invalid(f"{name} is empty or not text. Put it in quotes, so that YAML keeps it as written.")
        found.append({kind: text.strip()})
    return found


def certificates(setting: Any, variable: str, ordered: Any = None, state_dir: str = "") -> list[dict[str, Any]]:
    """Return each item's path, and the chain and key to write there, if it brings any. ordered is acme_certificates."""
    found = []
    for name, item in values.items(variable, setting):
        given = values.fields(name, item, ("path", "certificate", "key"))
        parts = dict.fromkeys(str(given[key]).strip() for key in ("certificate", "key") if key in given)
        pem = "".join(part.replace("\r\n", "\n") + "\n" for part in parts)
        if pem:
            _check_pair(name, pem.encode())
        if "PRIVATE KEY" in str(given.get("path")):
            raise Invalid(f"{name}.path holds a key. Give the path on the host there, and the key as `key`.")
        found.append({"path": values.path(f"{name}.path", given.get("path")), "pem": pem, "keep": False})
    by_path = {item["path"]: item for item in found}
    for item in acme.pems(ordered, state_dir):
        if by_path.get(item["path"], {}).get("pem"):
            raise Invalid(f"{item['path']} is in both {variable} and acme_certificates. Take it out of one.")
        by_path[item["path"]] = item
    return list(by_path.values())


def _check_pair(name: str, pem: bytes) -> None:
    # Ansible loads the filters anew for each task and host, and this import takes a tenth of a second.
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        certificate = x509.load_pem_x509_certificates(pem)[0]
        key = load_pem_private_key(pem, password=None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise Invalid(f"{name} needs a certificate and a key without a passphrase, both as PEM text.") from None
    if certificate.public_key() != key.public_key():
        raise Invalid(
            f"The key of {name} does not belong to its first certificate. Put the site's own certificate first."
        )
