"""Ordinary visitors in the background."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from client import fresh_source, request
from lab_tools import CHECKOUT

HOME_PAGE = (CHECKOUT / "roles/lab_site/files/root/var/www/html/index.html").read_bytes()


def visit(farm, server, source, protocol="http"):
    """One connection: the real home page, then PHP, which no decoy has."""
    with farm.connect(server, source, protocol) as connection:
        assert connection.ask(request("/")).body == HOME_PAGE
        assert f'"client":"{source}"' in connection.ask(request("/info.php")).text


@contextlib.contextmanager
def ordinary(farm, server, clients=1, pause=0.02, protocols=("http",)):
    """Visit the site for as long as the block runs, and once more. Any request that fails fails the test."""
    done = threading.Event()

    def keep_visiting(source, protocol):
        while not done.wait(pause):
            visit(farm, server, source, protocol)
        visit(farm, server, source, protocol)

    with ThreadPoolExecutor(clients) as pool:
        visitors = [pool.submit(keep_visiting, fresh_source(), protocols[n % len(protocols)]) for n in range(clients)]
        try:
            yield
        finally:
            done.set()
        for visitor in visitors:
            visitor.result()
