"""Talk to a node's own web server and agent, as verify.yml does. Runs on the node."""

from __future__ import annotations

import http.client
import os
import secrets
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

VERIFIER_SOCKET = Path("/run/honeyfarm/verify.sock")
TIMEOUT = 10
# How long a request may take to trip its check.
TRIP_TIMEOUT = 3


def own_address() -> str:
    """Draw an address of the loopback range about which the agent asks a verifier."""
    return f"127.254.{secrets.randbelow(256)}.{1 + secrets.randbelow(254)}"


@dataclass
class Listener:
    """One of the server's ports on loopback."""

    port: int
    tls: bool
    wants_proxy_header: bool = field(default=False, init=False)

    def connect(self, source: str) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port), TIMEOUT, (source, 0))
        if self.wants_proxy_header:
            connection.sendall(f"PROXY TCP4 {source} 127.0.0.1 {connection.getsockname()[1]} {self.port}\r\n".encode())
        if not self.tls:
            return connection
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context.wrap_socket(connection)

    def works(self, request: bytes) -> bool:
        """Find out whether the port is open, and whether it wants the PROXY protocol."""
        for self.wants_proxy_header in (False, True):  # noqa: B020
            with suppress(OSError), self.connect(own_address()) as connection:
                connection.sendall(request)
                if answer(connection)[0]:
                    return True
        return False


def answer(connection: socket.socket) -> tuple[int | None, bytes]:
    """Return the status and body, or no status if the connection ends or stalls first."""
    with closing(http.client.HTTPResponse(connection)) as response:
        try:
            response.begin()
            return response.status, response.read()
        except (OSError, http.client.HTTPException):
            return None, b""


class Verifier:
    """The socket on which the agent asks whether an attack is one of ours."""

    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        VERIFIER_SOCKET.unlink(missing_ok=True)
        umask = os.umask(0o177)
        try:
            self.socket.bind(str(VERIFIER_SOCKET))
        finally:
            os.umask(umask)
        self.socket.listen()
        self.socket.settimeout(TRIP_TIMEOUT)

    def close(self) -> None:
        VERIFIER_SOCKET.unlink(missing_ok=True)
        self.socket.close()

    @contextmanager
    def claim(self, source: str, order: str) -> Iterator[int | None]:
        """Wait for the attack from source. After "hold", yield the pid of its clone, which lives until the end."""
        while True:
            agent, _ = self.socket.accept()
            agent.settimeout(TIMEOUT)
            with agent, agent.makefile("r") as lines:
                if lines.readline().split()[:1] == [source]:
                    agent.sendall(f"{order}\n".encode())
                    yield int(lines.readline()) if order == "hold" else None
                    return
