"""Read a host's TCP sockets. Runs on the node."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable

from .servers import run

# A port behind a balancer may want the header even from this node.
PREAMBLES = (b"", b"PROXY TCP4 127.0.0.1 127.0.0.1 1 443\r\n")


def listening(program: str) -> dict[int, str]:
    """Return each port of the program, and an address of this node at which it listens."""
    listing = run("ss", "--listening", "--tcp", "--numeric", "--processes").stdout
    rows = re.findall(rf'(\S+):(\d+) +\S+ +users:.*"{program}"', listing)
    loopback = {"*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "::1"}
    return {int(port): loopback.get(host, host.strip("[]")) for host, port in sorted(rows, reverse=True)}


def connections(ports: Iterable[int]) -> set[str]:
    """Return the peer of each connection to these ports that may still be owed an answer."""
    wanted = " or ".join(f"sport = :{port}" for port in ports)
    states = ("state", "established", "state", "close-wait")
    return {line.split()[4] for line in run("ss", "-Htn", *states, wanted).stdout.splitlines()} if wanted else set()


def await_idle(ports: Iterable[int], timeout: int) -> int:
    """Wait until no connection lasts from one look to the next, as a health check does not. Return how many do."""
    deadline = time.monotonic() + timeout
    last = connections(ports)
    while True:
        time.sleep(0.25)
        now = connections(ports)
        if not now & last or time.monotonic() > deadline:
            return len(now & last)
        last = now
