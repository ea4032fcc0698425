"""Users and attackers in numbers, played through the balancer by runtime/cmd/crowd-trial."""

import json
from dataclasses import dataclass

from client import fresh_source, request, with_headers
from farm import PORTS
from lab_tools import run, trial_program


@dataclass
class Result:
    outcomes: dict
    milliseconds: list
    last_error: str

    def __repr__(self):
        return f"Result({self.outcomes}, {self.last_error!r})"

    @property
    def sent(self):
        return sum(self.outcomes.values())

    def share(self, answer):
        """Of the requests, those that got a probe's `decoy` or `stock` answer."""
        return self.outcomes.get(str(answer["status"]), 0) / self.sent


def group(server, raw, clients, rate, sources, keep_alive):
    return {
        "port": PORTS[server][0],
        "request": (raw if keep_alive else with_headers(raw, "Connection: close")).decode("ascii"),
        "clients": clients,
        "rate": rate,
        "sources": [fresh_source() for _ in range(sources)],
    }


def users(server, clients, rate=0, keep_alive=True):
    return group(server, request("/"), clients, rate, clients, keep_alive)


def attackers(server, raw, clients, rate, sources):
    return group(server, raw, clients, rate, sources, keep_alive=False)


def play(seconds, *groups):
    order = json.dumps({"seconds": seconds, "groups": groups})
    results = json.loads(run(trial_program("crowd"), stdin=order, timeout=seconds + 60).stdout)
    return [Result(**result) for result in results]
