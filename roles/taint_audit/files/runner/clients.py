"""The workload: clients over HTTP, TLS and HTTP/2 that have come and gone, or are still in a request."""

from __future__ import annotations

import http.client
import secrets
import socket
import ssl
import time

import h2.connection
import h2.events
from servers import EVERY_PROTOCOL
from stage import HTTP_PORT, TLS_PORT

# runtime/lib/audit knows the attacker by this address.
ATTACKER, OTHERS = "127.0.0.66", "127.201.202.203"
TIMEOUT = 60
CLIENTS_OF_EACH_KIND = 3
# Time for the server to read what was sent, since it says nothing about half a request.
SETTLE_SECONDS = 0.3


class Connection:
    """Takes a request as HTTP/1 text, whatever the protocol."""

    def __init__(self, protocol: str, source: str) -> None:
        port = HTTP_PORT if protocol == "http" else TLS_PORT
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT, (source, 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if protocol != "http":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            context.set_alpn_protocols(["h2" if protocol == "h2" else "http/1.1"])
            self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        self.h2 = h2.connection.H2Connection() if protocol == "h2" else None
        if self.h2:
            self.h2.initiate_connection()

    def send(self, request: bytes, ends: bool = True) -> None:
        if not self.h2:
            self.socket.sendall(request)
            return
        head, _, body = request.partition(b"\r\n\r\n")
        first, *lines = head.split(b"\r\n")
        method, path, _ = first.split(b" ")
        fields = {name.lower(): value for name, _, value in (line.partition(b": ") for line in lines)}
        pseudo = {b":method": method, b":scheme": b"https", b":authority": fields.pop(b"host"), b":path": path}
        self.stream = self.h2.get_next_available_stream_id()
        self.h2.send_headers(self.stream, list((pseudo | fields).items()), end_stream=not body)
        self.send_more(body, ends)

    def send_more(self, body: bytes, ends: bool = True) -> None:
        if self.h2 and body:
            self.h2.send_data(self.stream, body, end_stream=ends)
        self.socket.sendall(self.h2.data_to_send() if self.h2 else body)

    def status(self) -> int:
        """Read one whole answer."""
        if not self.h2:
            answer = http.client.HTTPResponse(self.socket)
            answer.begin()
            answer.read()
            return answer.status
        status = 0
        while data := self.socket.recv(1 << 16):
            for event in self.h2.receive_data(data):
                if isinstance(event, h2.events.ResponseReceived):
                    status = int(dict(event.headers or [])[b":status"])
                elif isinstance(event, h2.events.DataReceived):
                    self.h2.acknowledge_received_data(len(event.data or b""), self.stream)
                elif isinstance(event, h2.events.StreamEnded):
                    return status
            self.socket.sendall(self.h2.data_to_send())
        raise ConnectionError("the server closed an HTTP/2 connection before its answer")

    def expect(self, wanted: int) -> None:
        if (status := self.status()) != wanted:
            raise RuntimeError(f"an ordinary request got status {status} in place of {wanted}")


def request(path: str, token: str, body: str = "") -> bytes:
    method, length = ("POST", f"Content-Length: {len(body)}\r\n") if body else ("GET", "")
    headers = f"Host: localhost\r\nUser-Agent: one of the site's users\r\nCookie: session={token}\r\n{length}"
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n{body}".encode()


class Crowd:
    def __init__(self) -> None:
        self.planted = {"the clients' address": [OTHERS.encode()]}
        self.waiting: list[Connection] = []

    def plant(self, name: str) -> str:
        value = secrets.token_hex(12)
        self.planted[name] = [value.encode()]
        return value

    def browse(self, requests: int) -> None:
        pages = {"/": 200, "/missing": 404, "/news/": 200, "/login": 200}
        for number in range(-(-requests // len(pages))):
            connection = Connection(EVERY_PROTOCOL[number % len(EVERY_PROTOCOL)], OTHERS)
            for path, status in pages.items():
                token = secrets.token_hex(12)
                connection.send(request(path, token, f"password={token}" * (path == "/login")))
                connection.expect(status)
            connection.socket.close()

    def stop_halfway(self, who: str) -> list[Connection]:
        """Clients whose forms lack their last byte. Each holds memory of its own, which no other overwrites."""
        connections = []
        for protocol in EVERY_PROTOCOL:
            token, password = (self.plant(f"the {part} of {who} {protocol} clients") for part in ("header", "body"))
            form = f"comment={'.' * 200}&password={password}&remember=1"
            for _ in range(CLIENTS_OF_EACH_KIND):
                connections.append(Connection(protocol, OTHERS))
                connections[-1].send(request(f"/login?page=account&token={token}", token, form)[:-1], ends=False)
        time.sleep(SETTLE_SECONDS)
        return connections

    def arrive(self, requests: int) -> None:
        self.browse(requests)
        leaving = self.stop_halfway("past")
        self.waiting = self.stop_halfway("connected")
        finish(leaving)


def finish(connections: list[Connection]) -> None:
    for connection in connections:
        connection.send_more(b"1")
        connection.expect(200)
    for connection in connections:
        connection.socket.close()
