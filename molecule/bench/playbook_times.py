"""How long the playbooks take that operators run most."""

import time

from catalogue import USUAL_CVES
from figures import Figure, ratios
from lab_tools import run
from machines import changed_tasks

# More would take long, and say little more.
ROUNDS = 3


def seconds(name, *options, changes):
    start = time.monotonic()
    output = run("ansible-playbook", f"playbooks/{name}", *options, timeout=3600).stdout
    assert bool(changed_tasks(output)) == changes, output
    return time.monotonic() - start


def measure(farm, rounds):
    """With more than six web nodes, it also compares the whole lab with six of them."""
    nodes = farm.web_nodes
    others = ":".join(f"!{node}" for group in USUAL_CVES for node in farm.groups[group][2:])
    small = ("--limit", f"all:{others}") if others else ()
    one_cve = ("-e", f"honeypatch_cves={','.join(USUAL_CVES.values())}")
    idle, arming, whole = [], [], []
    for _ in range(min(rounds, ROUNDS)):
        idle.append(seconds("site.yml", *small, changes=False))
        whole += [seconds("site.yml", changes=False)] if small else []
        seconds("honeypatch.yml", *small, *one_cve, changes=True)
        arming.append(seconds("honeypatch.yml", *small, changes=True))
    yield Figure("site.yml with nothing to do, 6 web nodes", "s", idle, at_most=60)
    yield Figure("honeypatch.yml arming CVEs, 6 web nodes", "s", arming, at_most=15)
    if whole:
        each = [time / len(nodes) for time in whole]
        yield Figure(f"site.yml for each of {len(nodes)} web nodes", "s", each)
        yield Figure(f"for each node, {len(nodes)} / 6", "×", ratios(each, [time / 6 for time in idle]), at_most=1)
