"""Ordinary visitors in the background."""

import contextlib
import csv
import os
import threading
from concurrent.futures import ThreadPoolExecutor

from client import fresh_source, request
from lab_tools import CHECKOUT

# Tab-separated, with the columns method, target, version, referer and user_agent named in its first line.
REAL_REQUESTS = os.environ.get("HONEYFARM_REQUESTS", "").strip()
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


def real_request(row):
    headers = {"Host": "localhost", "Referer": row["referer"], "User-Agent": row["user_agent"]}
    lines = [f"{name}: {value}" for name, value in headers.items() if value not in ("", "-")]
    return "\r\n".join([f"{row['method']} {row['target']} {row['version']}", *lines, "", ""]).encode("latin-1")


def logged_requests(path):
    with open(path, encoding="latin-1", newline="") as file:
        return [real_request(row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
