"""`make soak`: traffic and attacks for HONEYFARM_SOAK_MINUTES, while one part after another is killed."""

import collections
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

from catalogue import SERVERS, SHELLSHOCK, USUAL_CVES, shellshock, usual_probe
from client import PROTOCOLS, fresh_source
from clones import held_clone
from crowds import attackers, play, users
from keys import private_key_needles
from lab_tools import run
from node import AGENT
from planting import crowded
from waiting import until

MINUTES = float(os.environ.get("HONEYFARM_SOAK_MINUTES", "30"))
ROUND_SECONDS, MONITOR = 10, "honeyfarm-monitor"


def kill_unit(node, unit):
    node.call("systemctl kill --kill-whom=main --signal=KILL", unit)


def victims(farm, node):
    return {
        "agent": lambda: kill_unit(node, AGENT),
        "worker": lambda: node.call("kill -KILL", max(node.server_processes(confined=False))),
        "spare clones": node.end_spares,
        "key service": lambda: kill_unit(node, "honeyfarm-keys"),
        "decoy host's agent": lambda: kill_unit(farm.decoy_host, AGENT),
        "decoy host": lambda: (farm.decoy_host.disconnect(), run("lxc", "restart", "--force", farm.decoy_host.name)),
        "monitor": lambda: kill_unit(farm.groups["monitors"][0], MONITOR),
        "balancer": lambda: kill_unit(farm.balancer, "haproxy"),
    }


def traffic():
    groups = [users(server, 5, 50) for server in SERVERS]
    groups += [attackers(server, usual_probe(server).request, 2, 10, sources=10) for server in SERVERS]
    groups += [attackers("apache", shellshock("touch /tmp/left; setsid sleep 600 &>/dev/null & id"), 1, 1, sources=5)]
    return sum(result.sent for result in play(ROUND_SECONDS, *groups))


def await_recovery(farm):
    def serving():
        states = [row.split(",")[17] for row in farm.haproxy("show stat -1 4 -1").splitlines()[1:]]
        assert set(states) == {"UP"}, states
        assert farm.groups["monitors"][0].run("systemctl is-active", MONITOR)
        return True

    until(serving, "every node to serve", timeout=60)
    for node in [*farm.web_nodes, farm.decoy_host]:
        node.await_pool()
    for node in farm.web_nodes:
        node.await_decoy_hosts()


def sample_clone(farm, node):
    protocol, placement = random.choice(PROTOCOLS), random.choice(["local", "remote"])
    # The last round's clones would be taken for this one.
    until(lambda: not any(host.server_processes(confined=True) for host in (node, farm.decoy_host)), "quiet")
    with (
        farm.only(node),
        node.armed(USUAL_CVES[node.server], placement=placement, timeout=15),
        crowded(farm, node, protocol, clients=4) as crowd,
        held_clone(farm, node, protocol, placement) as clone,
    ):
        assert clone.search(crowd.needles() | private_key_needles()) == {}, (node, protocol, placement)


def at_rest(farm, hosts):
    until(lambda: not any(host.honeyfarm("status")["pool"]["in_use"] for host in hosts), "the sessions to end", 60)
    await_recovery(farm)


def memory(farm):
    """Of processes that are never killed, since a kill would hide a leak."""
    nodes = [farm.groups[server][1] for server in SERVERS]
    return {f"{unit} on {node}": node.megabytes(unit) for node in nodes for unit in (AGENT, node.program)}


def test_nothing_leaks_and_no_clone_holds_a_secret(farm, keep):
    hosts, kills, requests = [*farm.web_nodes, farm.decoy_host], collections.Counter(), 0
    for host in hosts:
        host.restart(AGENT)
    for node in farm.web_nodes:
        keep(node.armed(USUAL_CVES[node.server], *[SHELLSHOCK] * (node.server != "nginx"), timeout=3))
    # Some things are made once, at first use.
    await_recovery(farm)
    for _ in range(3):
        traffic()
    at_rest(farm, hosts)
    before, was = [host.census() for host in hosts], memory(farm)

    end = time.monotonic() + 60 * MINUTES
    with ThreadPoolExecutor(1) as background:
        while time.monotonic() < end:
            node = farm.groups[random.choice(SERVERS)][0]
            name, kill = random.choice(list(victims(farm, node).items()))
            print(f"{time.strftime('%T')} killing the {name}, with {node}", flush=True)
            sent = background.submit(traffic)
            time.sleep(random.uniform(0, ROUND_SECONDS / 2))
            kill()
            kills[name] += 1
            requests += sent.result()
            await_recovery(farm)
            assert farm.shell("apache", fresh_source(), "echo alive") == "alive\n"
            sample_clone(farm, node)

    at_rest(farm, hosts)
    now = memory(farm)
    print(f"{requests} requests, {kills.total()} kills and as many clones searched: {dict(kills)}")
    print("\n".join(f"{name}: {was[name]:.0f} MB, then {now[name]:.0f}" for name in was))
    assert {name: size for name, size in now.items() if size > 1.25 * was[name] + 10} == {}
    assert farm.groups["monitors"][0].megabytes(MONITOR) < 200
    for host, census in zip(hosts, before, strict=True):
        host.await_no_growth(census)
