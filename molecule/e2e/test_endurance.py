"""Many diversions and many sessions: nothing hangs, crashes or leaks."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import traffic
from catalogue import SHELLSHOCK, usual_probe
from client import PROTOCOLS, fresh_source
from node import AGENT
from waiting import count, until

CRASHES = r"exit(ed on)? signal|Segmentation|\[(alert|emerg)\]|:(alert|emerg|crit)\]"


def test_busy_server_survives_many_diversions(farm, node):
    probe = usual_probe(node.server)
    each = count(200, 5000) // len(PROTOCOLS)
    log = f"/var/log/{node.program}/error.log"
    logged, main = node.host.file(log).size, node.run("systemctl show -p MainPID", node.program)

    def attack(protocol):
        source = fresh_source()
        return source, sum(probe.is_decoys(farm.ask(node.server, source, probe.request, protocol)) for _ in range(each))

    node.await_pool()
    # Apache may start a few more workers. A keeper left behind by each diversion of one protocol is far more.
    most = len(node.server_processes(confined=False)) + 20
    busy = traffic.ordinary(farm, node.server, clients=8, pause=0, protocols=PROTOCOLS)
    with busy, ThreadPoolExecutor(len(PROTOCOLS)) as pool:
        results = list(pool.map(attack, PROTOCOLS))

    for source, answered in results:
        farm.diverted(node.server, source, each)
        assert answered == each
    assert node.call(f"tail -c +{logged + 1} {log} | grep -aE", CRASHES).stdout == b""
    assert node.run("systemctl show -p MainPID", node.program) == main
    until(lambda: not node.server_processes(confined=True), "the clones to end")
    until(lambda: len(node.server_processes(confined=False)) <= most, "the keepers to end")


@pytest.mark.parametrize("server", ["lighttpd"])
def test_sessions_leave_no_process_mount_descriptor_or_cgroup(farm, node, keep):
    hosts, probe = [node, farm.decoy_host], usual_probe(node.server)
    keep(node.armed(SHELLSHOCK, probe.cve, timeout=2))
    for host in hosts:
        host.restart(AGENT)

    def run_sessions(number):
        for _ in range(number):
            until(lambda: all(host.honeyfarm("status")["pool"]["idle"] for host in hosts), "warm decoys")
            assert probe.is_decoys(farm.ask(node.server, fresh_source(), probe.request))
            # What it leaves running must go with the decoy.
            command = "touch /tmp/left; setsid sleep 600 >/dev/null 2>&1 & echo done"
            assert farm.shell(node.server, fresh_source(), command) == "done\n"
        until(lambda: not any(host.honeyfarm("status")["pool"]["in_use"] for host in hosts), "the sessions to end")
        for host in hosts:
            host.await_pool()

    # Some things are made once, at first use.
    for each in farm.web_nodes:
        each.await_decoy_hosts()
    run_sessions(2)
    before = [host.census() for host in hosts]
    run_sessions(count(20, 1000))
    for host, census in zip(hosts, before, strict=True):
        host.await_no_growth(census)
