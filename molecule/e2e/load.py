"""Ordinary users, none of whose requests may fail while a block runs."""

import contextlib
import http.client
import itertools
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

LIMIT = 200_000
PAUSE = 0.02
# A user leaves after this many requests on one connection, and the next one comes.
VISIT = 250


@dataclass
class Load:
    address: str
    port: int
    tls: bool
    answered: int = 0
    # Requests that met a kept connection as the server closed it, and were sent again as any browser would.
    resent: int = 0
    downloads: int = 0
    failures: list = field(default_factory=list)
    done: threading.Event = field(default_factory=threading.Event)

    def connect(self):
        if not self.tls:
            return http.client.HTTPConnection(self.address, self.port, timeout=60)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return http.client.HTTPSConnection(self.address, self.port, timeout=60, context=context)

    def get(self, connection, path):
        reused = connection.sock is not None
        try:
            connection.request("GET", path, headers={"Host": "localhost"})
            response = connection.getresponse()
        except (ConnectionError, ssl.SSLEOFError):
            connection.close()
            if not reused:
                raise
            self.resent += 1
            return self.get(connection, path)
        if response.status != 200:
            raise http.client.HTTPException(f"status {response.status}")
        return response

    def browse(self, connection, path, keep_alive, visit):
        self.get(connection, path).read()
        self.answered += 1
        if not keep_alive or next(visit) == VISIT - 1:
            connection.close()

    def download(self, connection, path):
        """Takes a few seconds, so that one is under way at any moment."""
        response = self.get(connection, path)
        while response.read(1 << 18):
            self.done.wait(PAUSE)
        if response.length:
            raise http.client.IncompleteRead(b"", response.length)
        self.downloads += 1
        connection.close()

    def repeat(self, step, *arguments):
        with contextlib.closing(self.connect()) as connection:
            for _ in range(LIMIT):
                try:
                    step(connection, *arguments)
                except (OSError, http.client.HTTPException) as error:
                    self.failures.append(f"{step.__name__}{arguments}: {error!r}")
                    connection.close()
                if self.done.wait(PAUSE):
                    return


@contextlib.contextmanager
def steady_load(address, port, path="/", download=None, tls=False):
    """Two users who keep their connections, one who does not, and perhaps one who downloads a file of 32 MB or more."""
    load = Load(address, port, tls)
    users = [(load.browse, path, keep_alive, itertools.cycle(range(VISIT))) for keep_alive in (True, True, False)]
    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(load.repeat, *user) for user in users + [(load.download, download)] * bool(download)]
        try:
            yield load
        finally:
            load.done.set()
    for user in running:
        user.result()
    print(f"{load.answered} requests, {load.resent} of them sent again, and {load.downloads} downloads")
    assert load.failures == [] and load.answered > 0 and (load.downloads > 0 or not download)
