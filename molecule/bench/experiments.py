"""The experiments of the papers on RedHerring and SignaC: payloads, a pool of 25, and users among attackers."""

import contextlib
import os
import time
from pathlib import Path
from statistics import median, quantiles

from catalogue import usual_probe
from client import fresh_source, with_headers
from clones import unredacted_library
from crowds import attackers, play, users
from farm import PATIENT
from figures import Figure, Point, interleave, ratios
from timing import round_trips

PAYLOADS_KB, PAYLOAD_SAMPLES = [0, 8, 16, 24, 36], 12
POOL, ATTACKS, ATTACKS_A_SECOND, PLOTTED_RUN = 25, 500, 18, 25
USERS, ATTACKERS, EACH_A_SECOND, SECONDS = [25, 150], [0, 5, 10, 20], 5, 1.5


def padded(probe, kilobytes):
    """No check of nginx answers a request that has a body, so its payload is in headers."""
    if probe.server == "nginx":
        return with_headers(probe.request, *[f"X-Payload: {'x' * 1011}"] * kilobytes)
    size = 1024 * kilobytes
    return with_headers(probe.request.replace(b"GET", b"POST", 1), f"Content-Length: {size}") + b"x" * size


def measure_payload(farm, server, rounds):
    node, twin = farm.groups[server][:2]
    probe, nodes = usual_probe(server), {server: node, f"{server}, not redacted": twin}
    # nginx takes 32 KB of headers.
    sizes = PAYLOADS_KB[:-1] if server == "nginx" else PAYLOADS_KB

    def diverted(on, size):
        return median(round_trips(farm, on, padded(probe, size), probe.decoy, [source] * (1 + PAYLOAD_SAMPLES))[1:])

    source = fresh_source()
    with node.settings(**PATIENT), twin.settings(**PATIENT), farm.restarted(twin, unredacted_library(twin)):
        runs = {(name, size): lambda a=on, b=size: diverted(a, b) for name, on in nodes.items() for size in sizes}
        times = interleave(runs, rounds)
    for (name, size), samples in times.items():
        yield Figure(f"{name}, {size} KB", "ms", samples, point=Point("payload", name, size))
    yield Figure(f"round trip, {sizes[-1]} KB / no payload", "×", ratios(times[server, sizes[-1]], times[server, 0]))


def measure_pool(farm, server, _rounds):
    node, probe = farm.groups[server][0], usual_probe(server)
    with farm.only(node), node.settings(decoy={"pool_size": POOL}), node.armed(probe.cve, timeout=2):
        node.await_pool()
        (result,) = play(ATTACKS / ATTACKS_A_SECOND, attackers(server, probe.request, 1, ATTACKS_A_SECOND, ATTACKS))
    times = result.milliseconds
    for start in range(0, len(times), PLOTTED_RUN):
        point = Point("pool", server, start + PLOTTED_RUN)
        yield Figure(f"attacks up to {point.x}", "ms", times[start : point.x], point=point)
    yield Figure(f"of {result.sent} attacks, got a new decoy", "%", [100 * result.share(probe.decoy)], worst=True)
    yield Figure("round trip through the balancer", "ms", times)


def idle_seconds():
    """Of the average core."""
    return float(Path("/proc/uptime").read_text().split()[1]) / os.cpu_count()


def measure_users(farm, server, rounds):
    nodes, probe = farm.groups[server], usual_probe(server)
    # The attackers keep their sessions from run to run.
    crowds = {number: attackers(server, probe.request, number, number * EACH_A_SECOND, number) for number in ATTACKERS}
    for number, crowd in crowds.items():
        crowd["sources"] = crowds[ATTACKERS[-1]]["sources"][:number]

    def latencies(clients, number):
        idle, start = idle_seconds(), time.monotonic()
        ordinary, attacks = play(SECONDS, users(server, clients, half), crowds[number])
        busy = 100 - 100 * (idle_seconds() - idle) / (time.monotonic() - start)
        assert list(ordinary.outcomes) == ["200"] and (not number or attacks.share(probe.decoy) > 0), attacks
        cuts = quantiles(ordinary.milliseconds, n=100)
        return cuts[49], cuts[98], busy, 100 * attacks.share(probe.decoy) if number else 0

    with contextlib.ExitStack() as undo:
        for node in nodes:
            undo.enter_context(node.settings(decoy={"pool_size": ATTACKERS[-1]}))
            undo.enter_context(node.armed(probe.cve, timeout=600))
            undo.callback(node.restart, "honeyfarm-agent")
        for node in nodes:
            node.await_pool()
            with farm.only(node):
                play(1, crowds[ATTACKERS[-1]])
        for node in nodes:
            node.await_pool()
        half = play(3, users(server, USERS[0]))[0].sent / 3 / 2
        runs = {(a, b): lambda a=a, b=b: latencies(a, b) for a in USERS for b in ATTACKERS}
        results = interleave(runs | {"control": runs[USERS[-1], 0]}, rounds)

    medians, tails, busy, diverted = (
        {name: [run[index] for run in each] for name, each in results.items()} for index in range(4)
    )
    for clients, number in runs:
        point = Point(f"users-{server}", f"{clients} users", number)
        yield Figure(f"{clients} users, {number} attackers", "ms", medians[clients, number], point=point)
    calm, attacked = (USERS[-1], 0), (USERS[-1], ATTACKERS[-1])
    yield Figure(f"half load, on {len(nodes)} nodes", "requests/s", [half], worst=True)
    yield Figure(f"median of {USERS[-1]} users, no attacker", "ms", medians[calm])
    yield Figure("machine busy, no attacker", "%", busy[calm])
    yield Figure("machine busy, 20 attackers", "%", busy[attacked])
    yield Figure("their attacks that were diverted", "%", diverted[attacked])
    for name, samples, goal in [("median", medians, 1.1), ("p99", tails, 2)]:
        yield Figure(f"{name}, 20 attackers / none", "×", ratios(samples[attacked], samples[calm]), at_most=goal)
        yield Figure(f"{name}, none / none (control)", "×", ratios(samples["control"], samples[calm]))
