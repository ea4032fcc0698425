"""The secrets that verify.yml looks for in a clone. Runs on the node."""

from __future__ import annotations

import base64
import os
import secrets
from contextlib import ExitStack
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from . import servers
from .probing import Listener, answer, own_address

Needles = dict[str, list[bytes]]

OPERATOR_SECRETS = Path("/etc/honeyfarm/secrets")
NEEDLE_SIZE = 64


class Clients:
    """Invented users of the real server. Their requests name a path that no site has."""

    def __init__(self, host: str) -> None:
        self.host, self.address = host, own_address()
        self.values = {place: secrets.token_hex(12) for place in ("URL", "cookie", "password", "body")}
        self.credentials = base64.b64encode(f"probe:{self.values['password']}".encode())

    def request(self) -> bytes:
        body = f"password={self.values['body']}&remember=no"
        return (
            f"POST /.honeyfarm-verify?token={self.values['URL']} HTTP/1.1\r\nHost: {self.host}\r\n"
            f"Cookie: session={self.values['cookie']}\r\nAuthorization: Basic {self.credentials.decode()}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        ).encode()

    def visit(self, listener: Listener, still_connected: ExitStack) -> None:
        """Reach every worker, in all likelihood. Half of the clients stay, short of their last bytes."""
        for _ in range(4 * (os.cpu_count() or 1)):
            still_connected.enter_context(listener.connect(self.address)).sendall(self.request()[:-4])
            with listener.connect(self.address) as connection:
                connection.sendall(self.request())
                answer(connection)

    def needles(self) -> Needles:
        needles = {f"another client's {place}": [value.encode()] for place, value in self.values.items()}
        needles["another client's password"].append(self.credentials[8:])
        return needles


def operator_needles() -> Needles:
    values = OPERATOR_SECRETS.read_bytes().split(b"\0")[:-1] if OPERATOR_SECRETS.exists() else []
    # The middle of a long value, such as a file, is less likely to be a header that others share.
    return {
        f"value {number} of redaction_secrets": [value[max(len(value) - NEEDLE_SIZE, 0) // 2 :][:NEEDLE_SIZE]]
        for number, value in enumerate(values, 1)
    }


def _private_parts(pem: bytes) -> list[bytes]:
    key = serialization.load_pem_private_key(pem, None)
    if isinstance(key, rsa.RSAPrivateKey):
        known = key.private_numbers()
        numbers = [known.d, known.p, known.q, known.dmp1, known.dmq1]
    elif isinstance(key, ec.EllipticCurvePrivateKey):
        numbers = [key.private_numbers().private_value]
    else:
        raw = serialization.Encoding.Raw, serialization.PrivateFormat.Raw, serialization.NoEncryption()
        return [key.private_bytes(*raw)]
    return [number.to_bytes((number.bit_length() + 7) // 8) for number in numbers]


def key_needles(server: str) -> Needles:
    """Each unencrypted private key that the configuration names, in both byte orders, and each handle's token."""
    keys, handles = servers.key_secrets(server)
    needles = {f"the key handle in {path}": [handle.token[8:24]] for path, handle in handles.items()}
    for path, pem in keys.items():
        if b"ENCRYPTED" not in pem:
            middles = [part[len(part) // 2 - 8 :][:16] for part in _private_parts(pem)]
            needles[f"the private key in {path}"] = middles + [middle[::-1] for middle in middles]
    return needles
