"""The timing channel: how many probes tell a diversion from an ordinary answer of the same size."""

import contextlib
from statistics import NormalDist, mean, quantiles, variance

from catalogue import usual_probe
from client import fresh_source, request
from farm import PATIENT
from figures import Figure, interleave
from timing import round_trips

JITTER_MS, SIGNIFICANCE, POWER = 5, 0.05, 0.8
SAMPLES, REMOTE_SAMPLES, REMOTE_PAUSE = 100, 5, 0.15


def probes_needed(attacks, ordinary):
    """Of each kind, for a two-sided Welch's test. The last term corrects the normal approximation for small samples."""
    alpha, beta = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2), NormalDist().inv_cdf(POWER)
    noise = variance(attacks) + variance(ordinary) + 2 * JITTER_MS**2
    return max(2, (alpha + beta) ** 2 * noise / (mean(attacks) - mean(ordinary)) ** 2 + alpha**2 / 4)


def measure(farm, server, rounds):
    node, probe = farm.groups[server][0], usual_probe(server)

    def attacks(placement, count, **options):
        with node.armed(probe.cve, placement=placement):
            node.await_pool()
            # The first sample starts the session.
            return round_trips(farm, node, probe.request, probe.decoy, [fresh_source()] * (1 + count), **options)[1:]

    def ordinary(**options):
        return round_trips(farm, node, request("/same-size"), {"status": 200}, [fresh_source()] * SAMPLES, **options)

    with contextlib.ExitStack() as undo:
        undo.enter_context(node.settings(**PATIENT))
        undo.enter_context(node.file("/var/www/html/same-size", probe.ask(farm, fresh_source()).body))
        node.await_decoy_hosts()
        runs = {
            "local": lambda: attacks("local", SAMPLES),
            "ordinary": ordinary,
            "local over TLS": lambda: attacks("local", SAMPLES // 2, tls=True),
            "ordinary over TLS": lambda: ordinary(tls=True),
            "remote": lambda: attacks("remote", REMOTE_SAMPLES, pause=REMOTE_PAUSE),
        }
        times = interleave(runs, rounds)

    for name, other, goal in [("local", "", 100), ("local over TLS", " over TLS", 100), ("remote", "", None)]:
        needed = list(map(probes_needed, times[name], times[f"ordinary{other}"]))
        yield Figure(f"probes of each kind, {name}", "probes", needed, at_least=goal)
    cuts = [quantiles(samples, n=100, method="inclusive") for samples in times["local"]]
    yield Figure("local round trip, p99 / median", "×", [cut[98] / cut[49] for cut in cuts], at_most=3)
