"""Talk to a node's own web server and agent, as verify.yml does. Runs on the node."""

from __future__ import annotations

import http.client
import os
import secrets
import signal
import socket
import ssl
import time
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


def end_spares() -> None:
    """Make each worker fork for its next attack. It then leaves new spares."""
    for _ in range(100 * TIMEOUT):
        found = False
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                pid, name, state = stat.read_bytes().split()[:3]
                if name == b"(honeyfarm-spare)" and state != b"Z":
                    found = True
                    os.kill(int(pid), signal.SIGKILL)
        if not found:
            return
        time.sleep(0.01)


def trusting_context() -> ssl.SSLContext:
    """For the node's own server, whose certificate names the site and not the address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@dataclass
class Listener:
    """One of the server's ports on loopback."""

    port: int
    tls: bool
    wants_proxy_header: bool = field(default=False, init=False)

    def connect(self, source: str, bare: bool = False) -> socket.socket:
        """A bare connection leaves TLS to the caller."""
        connection = socket.create_connection(("127.0.0.1", self.port), TIMEOUT, (source, 0))
        if self.wants_proxy_header:
            connection.sendall(f"PROXY TCP4 {source} 127.0.0.1 {connection.getsockname()[1]} {self.port}\r\n".encode())
        if bare or not self.tls:
            return connection
        return trusting_context().wrap_socket(connection)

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


def _sized(width: int, data: bytes) -> bytes:
    return len(data).to_bytes(width) + data


def record(connection: socket.socket) -> bytes:
    """Return the next TLS record with its header, or less if the connection ends first."""
    with connection.makefile("rb", buffering=0) as stream:
        data = b""
        while len(data) < (size := 5 + int.from_bytes(data[3:5]) * (len(data) >= 5)):
            if not (more := stream.read(size - len(data))):
                break
            data += more
    return data


def exchange_hellos(connection: socket.socket, host: str) -> None:
    """Go as far as ServerHelloDone of TLS 1.2, as a client that offers heartbeats."""
    extensions = {
        0: _sized(2, b"\0" + _sized(2, host.encode())),
        10: _sized(2, bytes.fromhex("001d 0017")),  # groups
        13: _sized(2, bytes.fromhex("0403 0804 0401")),  # signatures
        15: b"\1",  # heartbeats
    }
    listed = b"".join(kind.to_bytes(2) + _sized(2, value) for kind, value in extensions.items())
    ciphers = _sized(2, bytes.fromhex("c02b c02f 00ff"))
    hello = b"\3\3" + os.urandom(32) + _sized(1, b"") + ciphers + _sized(1, b"\0") + _sized(2, listed)
    connection.sendall(b"\x16\3\1" + _sized(2, b"\1" + _sized(3, hello)))
    while not (last := record(connection)).endswith(b"\x0e\0\0\0"):
        if not last.startswith(b"\x16"):
            raise ValueError("the server does not take TLS 1.2")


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
                    if order == "hold" and not (pid := lines.readline()):
                        raise ValueError("the agent could not hold the clone; its journal says why")
                    yield int(pid) if order == "hold" else None
                    return
