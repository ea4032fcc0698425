"""One trial: start the server, bring on the crowd, attack, and examine each clone.

It is process 1 of new namespaces, so that the server reaches no network and nothing outlives it.
It reads the order on its input, and takes the wiping rules to switch off as arguments.
"""

from __future__ import annotations

import http.client
import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import yaml
from agent import Agent
from clients import ATTACKER, Connection, Crowd, finish
from findings import examine
from memory import Memory
from stage import SOURCES, Stage


def attacks(stage: Stage) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for cve, protocols in stage.server.attacks.items():
        entry = yaml.safe_load((SOURCES / "patches" / stage.package / "cves" / f"{cve}.yml").read_text())
        yield from ((cve, protocol, entry["probes"][0]) for protocol in protocols)


def run(stage: Stage, requests: int, without: list[str]) -> dict[str, Any]:
    agent, crowd = Agent(stage.server.attacks), Crowd()
    stage.start()
    crowd.arrive(requests)
    planted = stage.planted | crowd.planted
    clones = []
    for cve, protocol, probe in attacks(stage):
        attacker = Connection(protocol, ATTACKER)
        attacker.send(probe["request"].encode("latin-1"))
        with agent.clone() as pid:
            memory = Memory(pid)
        found = examine(memory, planted | stage.given | stage.unlabelled, rewound="move-back" not in without)
        clones.append({"cve": cve, "protocol": protocol, **found})
        # A clone that cannot serve might be clean only because it is broken.
        if not without and (status := attacker.status()) not in range(200, 500):
            raise RuntimeError(f"the clone for {cve} over {protocol} could not serve, and gave status {status}")
        # What a missing rule leaves is there whatever the attack.
        if without:
            break
    if not without:
        finish(crowd.waiting)
    return {"planted": list(planted), "planted_unlabelled": list(stage.unlabelled), "clones": clones}


if __name__ == "__main__":
    order, without = json.load(sys.stdin), sys.argv[1:]
    subprocess.run(["mount", "--types", "tmpfs", "--options", "mode=755", "audit", "/run"], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    stage = Stage(order, without)
    try:
        json.dump(run(stage, order["requests"], without), sys.stdout)
    except (OSError, RuntimeError, http.client.HTTPException) as fault:
        sys.exit(f"{fault}. The server's log ends:\n{stage.log()}")
