"""How long the playbooks take that operators run most."""

import time

from catalogue import USUAL_CVES
from figures import Figure, interleave, ratios
from lab_tools import run
from machines import changed_tasks

# More would take long, and say little more.
ROUNDS = 3


def seconds(name, *options, changes):
    start = time.monotonic()
    output = run("ansible-playbook", f"playbooks/{name}", *options, timeout=3600).stdout
    assert bool(changed_tasks(output)) == changes, output
    return time.monotonic() - start


def six_of(farm):
    """The options that leave out all but two web nodes of each server."""
    others = [f":!{node}" for group in USUAL_CVES for node in farm.groups[group][:-2]]
    return "--limit", f"all{''.join(others)}"


def measure(farm, rounds):
    one_cve = ("-e", f"honeypatch_cves={','.join(USUAL_CVES.values())}")
    idle, arming = [], []
    for _ in range(min(rounds, ROUNDS)):
        idle.append(seconds("site.yml", *six_of(farm), changes=False))
        seconds("honeypatch.yml", *six_of(farm), *one_cve, changes=True)
        arming.append(seconds("honeypatch.yml", *six_of(farm), changes=True))
    yield Figure("site.yml with nothing to do, 6 web nodes", "s", idle, at_most=60)
    yield Figure("honeypatch.yml arming CVEs, 6 web nodes", "s", arming, at_most=15)


def measure_growth(farm, rounds):
    """Needs a larger lab."""
    count = len(farm.web_nodes)
    if count < 2 * 6:
        return
    runs = {
        6: lambda: seconds("site.yml", *six_of(farm), changes=False) / 6,
        count: lambda: seconds("site.yml", changes=False) / count,
    }
    each = interleave(runs, min(rounds, ROUNDS))
    for number, times in each.items():
        yield Figure(f"site.yml for each of {number} web nodes", "s", times)
    yield Figure(f"for each node, {count} / 6", "×", ratios(each[count], each[6]), at_most=1)
