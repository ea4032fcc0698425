"""Swapping a PEM text's private keys for handles, and back. runtime/keys/protocol.h has the layout."""

from __future__ import annotations

import base64
import hashlib
import hmac
import re
import struct
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

SOCKETS = {"local": "honeyfarm-keys", "host": "honeyfarm-keys-relay"}
VERSION = 1
LABEL = "HONEYFARM KEY HANDLE"

_HEAD = struct.Struct("B32s32s32s")
_HANDLE = re.compile(rf"-----BEGIN {LABEL}-----(.*?)-----END {LABEL}-----\r?\n?", re.DOTALL)
_PRIVATE = re.compile(r"-----BEGIN ([A-Z ]*)PRIVATE KEY-----.*?-----END \1PRIVATE KEY-----\r?\n?", re.DOTALL)


class Unsuitable(Exception):
    """The service cannot hold this key. The text completes "The key ...", and quotes nothing of it."""


class Handle(NamedTuple):
    id: str
    token: bytes
    socket: str
    public: bytes

    def pem(self) -> str:
        raw = _HEAD.pack(VERSION, bytes.fromhex(self.id), self.token, self.socket.encode()) + self.public
        return "\n".join(
            [f"-----BEGIN {LABEL}-----", *textwrap.wrap(base64.b64encode(raw).decode(), 64), f"-----END {LABEL}-----\n"]
        )


def _parse(body: str) -> Handle:
    try:
        raw = base64.b64decode(body)
        version, identity, token, socket = _HEAD.unpack_from(raw)
    except (ValueError, struct.error):
        raise Unsuitable("has a damaged handle") from None
    if version != VERSION:
        raise Unsuitable(f"has a handle of version {version}, and this release knows only version {VERSION}")
    return Handle(identity.hex(), token, socket.rstrip(b"\0").decode("latin-1"), raw[_HEAD.size :])


def handles(text: str) -> list[Handle]:
    return [_parse(body) for body in _HANDLE.findall(text)]


def private_blocks(text: str) -> list[str]:
    return [found[0] for found in _PRIVATE.finditer(text)]


def _handle_of(block: str, socket: str) -> tuple[Handle, str]:
    """Return a key's handle, and the key as PKCS #8. Both depend on the key alone, so every run agrees on them."""
    # Slow to import, and a host that only has handles may lack it.
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

    try:
        if "OPENSSH" in block.partition("\n")[0]:
            key: object = serialization.load_ssh_private_key(block.encode(), None)
        else:
            # Testing an RSA key's primes takes a tenth of a second. A trial signature follows anyway.
            key = serialization.load_pem_private_key(block.encode(), None, unsafe_skip_rsa_key_validation=True)
    except TypeError:
        raise Unsuitable("has a pass phrase. Take it off with `openssl pkey`, and keep the key in a vault") from None
    except (ValueError, UnsupportedAlgorithm):
        raise Unsuitable("cannot be read. Check it with `openssl pkey -check -noout`") from None
    if not isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey):
        raise Unsuitable("is not RSA, ECDSA or Ed25519. Use one of those")
    public = key.public_key().public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    token = hmac.digest(private, LABEL.encode(), "sha256")
    return Handle(hashlib.sha256(public).hexdigest(), token, socket, public), private.decode()


def split(text: str, socket: str) -> tuple[str, dict[str, str]]:
    """Return the text with a handle for its private key, and by id the file for the service's store."""
    blocks = private_blocks(text)
    if len(blocks) > 1:
        raise Unsuitable("is not the only one there. Give each key a file of its own")
    if not blocks:
        return text, {}
    handle, private = _handle_of(blocks[0], socket)
    # The handle goes first: OpenSSL does not find one behind a certificate in lighttpd's way of reading.
    return handle.pem() + text.replace(blocks[0], ""), {handle.id: handle._replace(socket="").pem() + private}


def join(text: str, stored: Mapping[str, str]) -> str:
    """Undo split, if the key is among those given."""
    file = next((stored[handle.id] for handle in handles(text) if handle.id in stored), None)
    return _HANDLE.sub("", text) + private_blocks(file)[0] if file else text


def mode_of(text: str) -> str:
    """Return the key_custody_mode that the text was written for."""
    sockets = {handle.socket for handle in handles(text)}
    return next((mode for mode, socket in SOCKETS.items() if socket in sockets), "off")
