"""Draw PayL's ROC curve into docs/payl-roc.svg.

Usage: HONEYFARM_REQUESTS=LOG.tsv PYTHONPATH=molecule/e2e python molecule/bench/payl_roc.py
"""

import random
import sys
import types

from catalogue import ALL_PROBES
from client import with_headers
from flawed_site import Flawed
from lab_tools import CHECKOUT
from signatures import try_payl
from traffic import REAL_REQUESTS, logged_requests

SIZE, LEFT, TOP = 360, 60, 20
COLOURS = ["#0072b2", "#d55e00"]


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


def plot(curves):
    def at(x, y):
        return f"{LEFT + x * SIZE:.0f},{TOP + (1 - y) * SIZE:.0f}"

    def label(text, x, y, style=""):
        return f'<text transform="translate({at(x, y)}){style}">{text}</text>'

    shapes = [f'<path d="M{at(0, 0)} {at(1, 1)}" stroke="#999" stroke-dasharray="4"/>']
    for tick in (0, 0.25, 0.5, 0.75, 1):
        shapes += [
            f'<path d="M{at(tick, 0)} {at(tick, 1)}M{at(0, tick)} {at(1, tick)}" stroke="#ddd"/>',
            label(f"{tick:.0%}", tick, -0.05),
            label(f"{tick:.0%}", -0.06, tick - 0.01),
        ]
    shapes += [
        label("Ordinary requests above the threshold", 0.5, -0.11),
        label("Attacks above it", -0.125, 0.5, " rotate(-90)"),
    ]
    for row, (name, points) in enumerate(curves.items()):
        line = " ".join(dict.fromkeys(at(*point) for point in points))
        shapes += [
            f'<polyline points="{line}" fill="none" stroke="{COLOURS[row]}" stroke-width="2"/>',
            f'<g fill="{COLOURS[row]}">{label(f"{name}: area {area(points):.3f}", 0.62, 0.15 - 0.06 * row)}</g>',
        ]
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="450" height="435"'
    opening += ' font-family="sans-serif" font-size="12" text-anchor="middle">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])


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
    (CHECKOUT / "docs/payl-roc.svg").write_text(plot(curves))


if __name__ == "__main__":
    if not REAL_REQUESTS:
        sys.exit(__doc__)
    main(REAL_REQUESTS)
