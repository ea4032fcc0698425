"""The benchmark's command line."""

import argparse
import contextlib
import tempfile
from pathlib import Path

import capacity
import channel
import custody
import defences
import diversions
import experiments
import heap_guard
import monitoring
import playbook_times
import refusals
import report
import signatures
import throughput
from catalogue import SERVERS
from farm import Farm
from lab_tools import CHECKOUT

PARTS = {
    "throughput": throughput.measure,
    "local": diversions.measure_local,
    "channel": channel.measure,
    "payload": experiments.measure_payload,
    "pool": experiments.measure_pool,
    "users": experiments.measure_users,
    "stall": diversions.measure_stall,
    "remote": diversions.measure_remote,
    "refusal": refusals.measure,
    "heap": heap_guard.measure,
    "keys": custody.measure,
    "filter": signatures.measure_filter,
    "defences": defences.measure,
}
# These measure the farm as a whole, and take no server.
FARM_PARTS = {
    "capacity": capacity.measure,
    "monitor": monitoring.measure,
    "playbooks": playbook_times.measure,
    "growth": playbook_times.measure_growth,
    "learning": signatures.measure_learning,
}
PARTS |= FARM_PARTS


def parse_arguments():
    parser = argparse.ArgumentParser(prog="molecule/bench", description="Measure the running lab.")
    parser.add_argument("parts", nargs="*", type=str.lower, metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--server", action="append", type=str.lower, choices=SERVERS, help="default: all")
    parser.add_argument("--rounds", type=int, default=9, help="how often each comparison is repeated (default: 9)")
    parser.add_argument("--json", type=Path, default=CHECKOUT / "build/bench.json", help="default: build/bench.json")
    parser.add_argument("--docs", action="store_true", help="put the figures into docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}: choose from {', '.join(PARTS)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.docs and options.server:
        parser.error("--docs replaces a part's whole table: leave --server out")
    return options


def main():
    options = parse_arguments()
    results = {}
    with tempfile.TemporaryDirectory() as sockets, contextlib.closing(Farm(sockets)) as farm:
        for name in options.parts or PARTS:
            part = results[name] = report.Part(options.rounds)
            if name in FARM_PARTS:
                part.figures["all"] = list(PARTS[name](farm, options.rounds))
            for server in [] if name in FARM_PARTS else options.server or SERVERS:
                print(f"Measuring {name} on {server}", flush=True)
                part.figures[server] = list(PARTS[name](farm, server, options.rounds))
            print(f"\n{part.markdown()}\n", flush=True)
            # After each part, so that an interruption loses only the next.
            report.write_json(options.json, results)
            part.write_plots(options.json.with_name("plots"))
            if options.docs and any(part.figures.values()):
                report.write_docs(name, part)
    print(f"The figures and their samples are in {options.json}")
