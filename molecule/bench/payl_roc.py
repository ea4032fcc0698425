"""Draw PayL's ROC curve into docs/plots/payl-roc.svg.

Usage: HONEYFARM_REQUESTS=LOG.tsv PYTHONPATH=molecule/e2e python molecule/bench/payl_roc.py
"""

import random
import sys
import types

from catalogue import ALL_PROBES
from client import with_headers
from flawed_site import Flawed
from lab_tools import CHECKOUT
from plots import chart
from signatures import try_payl
from traffic import REAL_REQUESTS, logged_requests

AXES = ("Share of ordinary requests above the threshold", "Share of attacks above it")


def curve(ordinary, attacks):
    """The share of each that scores above a threshold, as that falls."""
    thresholds = sorted({*ordinary, *attacks}, reverse=True)
    shares = [
        [sum(score >= limit for score in scores) / len(scores) for scores in (ordinary, attacks)]
        for limit in thresholds
    ]
    return [(0, 0), *map(tuple, shares)]


def area(points):
    return sum((x - last_x) * (y + last_y) / 2 for (last_x, last_y), (x, y) in zip(points, points[1:], strict=False))


def main(log):
    random.seed(0)
    requests = logged_requests(log)
    train, ordinary = requests[: len(requests) // 2], requests[len(requests) // 2 :]
    agents = [line for raw in ordinary for line in raw.decode("latin-1").split("\r\n") if line.startswith("User-Agent")]
    site = types.SimpleNamespace(prefix="/flawed/")
    attacks = {
        "Catalogue probes": [probe.request for probe in ALL_PROBES if not probe.after],
        "Attacks on the test module": [
            make(site) for make in (Flawed.greet, Flawed.upload, Flawed.hook) for _ in range(100)
        ],
    }
    curves = {}
    for name, raws in attacks.items():
        # Without a browser's name, an attack would stand out by that alone.
        raws = [raw if b"User-Agent" in raw else with_headers(raw, random.choice(agents)) for raw in raws]
        scores = try_payl(train, ordinary + raws)["scores"]
        points = curves[name] = curve(scores[: len(ordinary)], scores[len(ordinary) :])
        caught = [f"{max(y for x, y in points if x <= limit):.0%} at {limit:.0%}" for limit in (0.01, 0.05)]
        print(f"{name} ({len(raws)}): area {area(points):.3f}, {', '.join(caught)}")
    (CHECKOUT / "docs/plots/payl-roc.svg").write_text(chart(curves, *AXES))


if __name__ == "__main__":
    if not REAL_REQUESTS:
        sys.exit(__doc__)
    main(REAL_REQUESTS)
