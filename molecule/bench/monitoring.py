"""How much the monitor takes in, how soon an attack shows, and how fast the console is when the store is large."""

from pathlib import Path
from statistics import median

from catalogue import SERVERS
from certificates import AUTHORITY, issue
from figures import Figure
from witness import witnessing

EVENTS = 1_000_000


def credentials():
    files = {}
    for folder, name, kind in (("pki", "web", "web-node"), ("monitor/pki", "monitor", "monitor")):
        certificate, key = issue(name, kind)
        pems = {"ca.crt": (AUTHORITY / "ca.crt").read_bytes(), "node.crt": certificate, "node.key": key}
        files |= {f"{folder}/{file}": pem.decode() for file, pem in pems.items()}
    return files


def measure(farm, rounds):
    with witnessing(farm) as attack:
        shown, hooked = zip(*(attack(server) for _ in range(rounds) for server in SERVERS), strict=True)
    for name, delays in (("at a webhook", hooked), ("on a page of the console", shown)):
        yield Figure(f"slowest attack {name}", "ms", [1000 * delay for delay in delays], at_most=2000, worst=True)
    given = {"events": EVENTS, "rounds": rounds, "files": credentials()}
    found = farm.groups["monitors"][0].run_script(Path(__file__).with_name("crowded_monitor.py"), given, timeout=2400)
    yield Figure("ingestion of 1 million events, one run", "events/s", [found["rate"]], at_least=10_000, worst=True)
    for name, paths in found["pages"].items():
        yield Figure(f"{name}: slowest page", "ms", max(paths.values(), key=median), at_most=200)
    yield Figure("peak resident memory, one run", "MB", [found["megabytes"]], at_most=200, worst=True)
