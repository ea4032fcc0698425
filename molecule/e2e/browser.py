"""Chromium, a site of our own for it to visit, and a tap on what it sends to the farm."""

import contextlib
import http.server
import os
import select
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading

# It resolves no name but localhost, so it can reach nothing else.
OPTIONS = [
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium(url):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["chromium", *OPTIONS, f"--user-data-dir={profile}", url]
        with subprocess.Popen(command, start_new_session=True) as process:
            try:
                yield
            finally:
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def serving(handler):
    """Yield the port of a server on loopback."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def site(pages, visited):
    """Serve the HTML in {path: text}, and add each path that is asked for to the list."""

    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            visited.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    return serving(Site)


def tap(port, source, sent, received):
    """Pass connections on to a port from this source. Each adds the bytes of either direction to the two lists."""

    class Tap(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port), None, (source, 0)) as far:
                ways = {self.request: (far, bytearray()), far: (self.request, bytearray())}
                sent.append(ways[self.request][1])
                received.append(ways[far][1])
                with contextlib.suppress(ConnectionError):
                    while data := (ready := select.select(list(ways), [], [])[0][0]).recv(1 << 16):
                        other, copy = ways[ready]
                        copy += data
                        other.sendall(data)

    return serving(Tap)
