"""Timing requests, and the programs that are put on nodes for it."""

import re
import tempfile
from pathlib import Path

from client import with_headers
from lab_tools import CHECKOUT, run

HERE = Path(__file__).parent


def expectation(answer):
    """A pattern for the `decoy` or `stock` answer of a probe."""
    return f"HTTP/1.1 {answer['status']} .*{re.escape(answer.get('contains', ''))}"


def round_trips(farm, node, raw, answer, sources, pause=0.012, crowd=0, tls=False):
    """Milliseconds for one request from each source. Any other answer than the expected ends the benchmark."""
    order = {
        "address": node.address,
        "request": with_headers(raw, "Connection: close").decode("latin-1"),
        "expected": expectation(answer),
        "sources": sources,
        "pause": pause,
        "crowd": crowd,
        "tls": tls,
    }
    return farm.balancer.run_script(HERE / "timer.py", order)


def compile_c(name, *options):
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O2", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", f"-I{CHECKOUT}/runtime/lib/include"]
        run("gcc", *flags, "-o", f"{folder}/out", HERE / name, *options)
        return Path(folder, "out").read_bytes()
