"""Runs on the balancer: times requests sent straight to a web node, each on a connection of its own."""

import json
import re
import resource
import select
import socket
import ssl
import sys
import time

TRUSTING = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TRUSTING.check_hostname, TRUSTING.verify_mode = False, ssl.CERT_NONE


def connect(address, source, tls=False):
    port = 443 if tls else 80
    sock = socket.create_connection((address, port), 20)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.sendall(f"PROXY TCP4 {source} 127.0.0.1 40000 {port}\r\n".encode())
    return TRUSTING.wrap_socket(sock, server_hostname="localhost") if tls else sock


def open_idle(address):
    sock = connect(address, "127.0.0.1")
    sock.sendall(b"HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return sock


def open_crowd(address, size):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    crowd, hung_up = [], select.poll()
    while len(crowd) < size:
        batch = [open_idle(address) for _ in range(min(20, size - len(crowd)))]
        for sock in batch:
            sock.recv(4096)
            hung_up.register(sock, select.POLLIN)
        crowd += batch
    return crowd, hung_up


def round_trip(order, source):
    """Milliseconds from sending the request to the last byte of the answer."""
    with connect(order["address"], source, order["tls"]) as sock:
        # The server accepts the connection meanwhile, and finishes with the last one.
        time.sleep(order["pause"])
        raw, answer = order["request"].encode("latin-1"), b""
        start = end = time.perf_counter()
        sock.sendall(raw)
        while data := sock.recv(1 << 16):
            end = time.perf_counter()
            answer += data
    if not re.match(order["expected"], answer.decode("latin-1"), re.DOTALL):
        sys.exit(f"the answer is not {order['expected']!r}, but {answer[:200]}")
    return (end - start) * 1000


if __name__ == "__main__":
    order = json.load(sys.stdin)
    crowd, hung_up = open_crowd(order["address"], order["crowd"])
    times = [round_trip(order, source) for source in order["sources"]]
    if closed := hung_up.poll(0):
        sys.exit(f"the server closed {len(closed)} of the {len(crowd)} other connections")
    json.dump(times, sys.stdout)
