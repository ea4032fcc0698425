"""The servers' glue cannot run outside a server, so it is fuzzed there: with a guard page after every buffer."""

import contextlib
import random

from catalogue import ALL_PROBES, NEAR_MISSES, all_rules, probes_of
from client import request, with_headers
from waiting import count, until

PIECES = [b"", b"\r\n", b"\n", b"\0", b" ", b",", b"-", b":", b"%", b"%2e", b"/", b"\xff", b"9" * 20]


def damaged(raw, draw):
    for _ in range(draw.randint(1, 3)):
        start = draw.randrange(len(raw))
        end = start + draw.choice([0, 1, 2, 16])
        raw = raw[:start] + draw.choice([*PIECES, raw[start:end] * draw.randint(2, 200)]) + raw[end:]
    return raw


def test_damaged_probes_harm_no_worker(farm, node, source, keep):
    # What would run a program is left out, since damage could make it any other.
    seeds = [each.request for each in probes_of(node.server, ALL_PROBES + NEAR_MISSES) if not each.port]
    seeds = [with_headers(raw, "Connection: close") for raw in seeds if b"() {" not in raw and b"/bin/" not in raw]
    keep(node.settings(cves=all_rules(node.server, timeout=5), heap_guard={"sampling": 1}))
    draw = random.Random(1)

    def harm():
        return node.events("worker-faulted") + node.events("heap-overflow")

    before = harm()
    for _ in range(count(100, 5000)):
        with farm.connect(node.server, source) as connection, contextlib.suppress(OSError):
            connection.socket.settimeout(0.05)
            connection.send(damaged(draw.choice(seeds), draw))
            connection.rest()
    assert farm.ask(node.server, source, request()).status == 200
    until(lambda: node.events(source, "diverted"), "a probe that still works")
    assert harm() == before
