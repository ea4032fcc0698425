"""HTTP clients that send exactly the bytes they are given, from a chosen loopback address."""

import contextlib
import http.client
import io
import itertools
import random
import socket
import ssl
from dataclasses import dataclass, replace

import h2.config
import h2.connection
import h2.events

PROTOCOLS = ["http", "tls1.2", "tls1.3", "h2"]
TIMEOUT = 20

# Sessions and events outlive a run, so each run has addresses of its own.
networks = itertools.count(random.randrange(1 << 8, 200 << 8))


def fresh_network():
    """Return the first three parts of loopback addresses that nothing has used, with a final dot."""
    return "127.{}.{}.".format(*divmod(next(networks), 256))


addresses = (f"{network}{last}" for network in iter(fresh_network, None) for last in range(1, 255))


def fresh_source():
    return next(addresses)


def request(target="/", *headers, method="GET", body=b""):
    length = [f"Content-Length: {len(body)}"] if body else []
    lines = [f"{method} {target} HTTP/1.1", "Host: localhost", *headers, *length, "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


def with_headers(raw, *headers):
    return raw.replace(b"\r\n\r\n", "\r\n".join(["", *headers, "", ""]).encode("latin-1"), 1)


@dataclass
class Answer:
    """A status of None means that the server closed the connection with no answer."""

    status: int | None
    headers: dict
    body: bytes
    line: str = ""
    hangs: bool = False

    def __repr__(self):
        return f"Answer({self.status}, {self.headers}, {len(self.body)} bytes: {self.body[:200]})"

    @property
    def text(self):
        return self.body.decode("latin-1")

    def timeless(self):
        """The answer less what differs each time: its date, and the boundary between its parts."""
        headers = {name: value for name, value in self.headers.items() if name != "date"}
        kind, _, boundary = headers.get("content-type", "").partition("; boundary=")
        if not boundary:
            return replace(self, headers=headers)
        return replace(self, headers=headers | {"content-type": kind}, body=self.body.replace(boundary.encode(), b""))


class SharedReader(io.BufferedReader):
    """Lets http.client read one answer after another from one buffer, as pipelining needs."""

    def makefile(self, mode):
        return self

    def close(self):
        pass


class Connection:
    def __init__(self, sock):
        self.socket = sock
        self.address = sock.getsockname()
        self.reader = SharedReader(socket.SocketIO(sock, "r"))

    @property
    def packed_address(self):
        """Port and address as a sockaddr has them. The four bytes of the address alone would turn up by chance."""
        return self.address[1].to_bytes(2, "big") + socket.inet_aton(self.address[0])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def encode(self, raw):
        return raw

    def send(self, raw):
        self.socket.sendall(self.encode(raw))

    def answer(self, method="GET"):
        response = http.client.HTTPResponse(self.reader, method=method)
        try:
            response.begin()
        except (ConnectionResetError, ssl.SSLEOFError):
            return Answer(None, {}, b"")
        headers = {name.lower(): value for name, value in response.getheaders()}
        line = f"HTTP/1.{response.version % 10} {response.status} {response.reason}"
        return Answer(response.status, headers, response.read(), line)

    def ask(self, raw):
        self.send(raw)
        return self.answer(raw.split(b" ")[0].decode())

    def rest(self):
        """Return what else arrives before the server closes the connection."""
        with contextlib.suppress(ConnectionResetError, ssl.SSLEOFError):
            return self.reader.read()
        return b""


class Http2Connection(Connection):
    """Takes the same HTTP/1 text, and sends each request as a stream. A body may come in pieces."""

    def __init__(self, sock):
        super().__init__(sock)
        assert sock.selected_alpn_protocol() == "h2", "the server does not offer HTTP/2"
        self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(header_encoding="latin-1"))
        self.h2.initiate_connection()
        self.owed, self.stream = 0, None

    def encode(self, raw):
        if not self.owed:
            head, raw = raw.split(b"\r\n\r\n", 1)
            self.open_stream(head)
        if raw:
            self.owed -= len(raw)
            self.h2.send_data(self.stream, raw, end_stream=not self.owed)
        return self.h2.data_to_send()

    @contextlib.contextmanager
    def another_stream(self):
        """Leave the current request unfinished, while the block sends others."""
        unfinished, self.owed = (self.stream, self.owed), 0
        yield
        self.stream, self.owed = unfinished

    def open_stream(self, head):
        first, *lines = head.split(b"\r\n")
        method, path, _ = first.split(b" ")
        fields = {name.lower(): value for name, value in (line.split(b": ", 1) for line in lines)}
        pseudo = {b":method": method, b":scheme": b"https", b":authority": fields.pop(b"host"), b":path": path}
        self.owed = int(fields.get(b"content-length", 0))
        self.stream = self.h2.get_next_available_stream_id()
        self.h2.send_headers(self.stream, list((pseudo | fields).items()), end_stream=not self.owed)

    def answer(self, method="GET"):
        answer = Answer(None, {}, b"")
        while data := self.socket.recv(65536):
            for event in self.h2.receive_data(data):
                if isinstance(event, h2.events.ResponseReceived):
                    answer.headers = dict(event.headers)
                    answer.status = int(answer.headers.pop(":status"))
                elif isinstance(event, h2.events.DataReceived):
                    answer.body += event.data
                    self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                elif (
                    isinstance(event, h2.events.StreamEnded | h2.events.StreamReset) and event.stream_id == self.stream
                ):
                    return answer
            self.socket.sendall(self.h2.data_to_send())
        return answer


def tls_context(protocol, key_log=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    version = ssl.TLSVersion.TLSv1_2 if protocol == "tls1.2" else ssl.TLSVersion.TLSv1_3
    context.minimum_version = context.maximum_version = version
    context.set_alpn_protocols(["h2" if protocol == "h2" else "http/1.1"])
    context.keylog_filename = key_log
    return context


def connect(port, source, protocol="http", key_log=None):
    sock = socket.create_connection(("127.0.0.1", port), TIMEOUT, (source, 0))
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if protocol != "http":
        sock = tls_context(protocol, key_log).wrap_socket(sock, server_hostname="localhost")
    return Http2Connection(sock) if protocol == "h2" else Connection(sock)
