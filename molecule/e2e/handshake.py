"""Just enough of TLS 1.2 to send a record in the middle of a handshake."""

import contextlib
import os

HANDSHAKE, SERVER_HELLO_DONE = 22, 14


def sized(width, data):
    return len(data).to_bytes(width) + data


def client_hello():
    extensions = {
        0: sized(2, b"\0" + sized(2, b"localhost")),
        10: sized(2, bytes.fromhex("001d 0017")),  # groups
        13: sized(2, bytes.fromhex("0403 0804 0401")),  # signatures
        15: b"\1",  # heartbeats
    }
    ciphers = bytes.fromhex("c02b c02f 00ff")
    listed = b"".join(kind.to_bytes(2) + sized(2, value) for kind, value in extensions.items())
    body = b"\3\3" + os.urandom(32) + sized(1, b"") + sized(2, ciphers) + sized(1, b"\0") + sized(2, listed)
    return bytes([HANDSHAKE, 3, 1]) + sized(2, b"\1" + sized(3, body))


def record(connection):
    """The next record with its header, or nothing if the server hangs up."""
    with contextlib.suppress(ConnectionResetError):
        header = connection.reader.read(5)
        return header + connection.reader.read(int.from_bytes(header[3:]))
    return b""


def exchange_hellos(connection):
    connection.send(client_hello())
    last = b""
    while not last.endswith(bytes([SERVER_HELLO_DONE, 0, 0, 0])):
        last = record(connection)
        assert last[:1] == bytes([HANDSHAKE]), last
