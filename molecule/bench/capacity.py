"""What decoys cost a host, and how soon the off switch is rid of them."""

import time
from pathlib import Path

from catalogue import usual_probe
from client import fresh_source
from crowds import attackers, play
from farm import PATIENT
from figures import Figure
from node import AGENT
from waiting import until

IDLE, SESSIONS, SESSIONS_A_SECOND, SETTLE_SECONDS = 200, 500, 10, 5


def used_megabytes():
    """Of the whole machine, so that the kernel's share of each container counts."""
    sizes = {row.split(":")[0]: int(row.split()[1]) for row in Path("/proc/meminfo").read_text().splitlines()}
    return (sizes["MemTotal"] - sizes["MemAvailable"]) * 1024 / 1e6


def seconds_to_switch_off(farm, node):
    """With a session in each of the pool's decoys, until the last of them has gone."""
    probe = usual_probe(node.server)
    with farm.only(node):
        for _ in range(node.await_pool()["idle"]):
            assert probe.is_decoys(probe.ask(farm, fresh_source()))
        start = time.monotonic()
        try:
            node.run("honeyfarm off")
            assert probe.is_stock(probe.ask(farm, fresh_source()))
            until(lambda: not node.honeyfarm("status")["pool"]["in_use"], "the decoys to go")
            return time.monotonic() - start
        finally:
            node.run("honeyfarm on")


def start_idle_decoys(host):
    """Return how many start in a second, and the megabytes of each."""
    host.restart(AGENT)
    usual = host.await_pool()["idle"]
    # The kernel frees ended containers in the background.
    time.sleep(SETTLE_SECONDS)
    before = used_megabytes()
    with host.settings(decoy={"pool_size": usual + IDLE, "create_rate": 100}):
        start = time.monotonic()
        host.await_pool()
        return IDLE / (time.monotonic() - start), (used_megabytes() - before) / IDLE


def measure(farm, rounds):
    host, node, probe = farm.decoy_host, farm.groups["nginx"][0], usual_probe("nginx")
    before = used_megabytes()
    rates, sizes = zip(*(start_idle_decoys(host) for _ in range(rounds)), strict=True)
    yield Figure("decoys started, with create_rate 100", "decoys/s", list(rates))
    yield Figure("memory while idle", "MB a decoy", list(sizes), at_most=2)

    host.restart(AGENT)
    host.await_pool()
    with farm.only(node), node.settings(**PATIENT), node.armed(probe.cve, placement="remote", timeout=600):
        node.await_decoy_hosts()
        try:
            play(SESSIONS / SESSIONS_A_SECOND + 1, attackers("nginx", probe.request, 1, SESSIONS_A_SECOND, SESSIONS))
            held = host.honeyfarm("status")["sessions"]
            yield Figure("live sessions on one decoy host", "sessions", [held], at_least=SESSIONS, worst=True)
            yield Figure("memory that those take", "MB", [used_megabytes() - before], worst=True)
        finally:
            host.restart(AGENT)
    node.await_decoy_hosts()
    times = [seconds_to_switch_off(farm, node) for _ in range(rounds)]
    yield Figure("honeyfarm off, until no decoy is in use", "s", times, at_most=5, worst=True)
