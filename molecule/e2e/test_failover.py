"""Two balancers of the test's own share one address, before the lab's nginx nodes."""

import json
from types import SimpleNamespace

import pytest
from lab_tools import run
from load import steady_load
from machines import machines
from waiting import until


@pytest.fixture(scope="module")
def pair(farm, tmp_path_factory):
    inventory = tmp_path_factory.mktemp("pair") / "hosts.json"
    address = farm.balancer.address.rpartition(".")[0] + ".2"
    with machines("lb", "honeyfarm", 2) as balancers:
        groups = {
            "loadbalancers": {
                "hosts": {each.name: each.over_lxd() for each in balancers},
                "vars": {"haproxy_virtual_address": address},
            },
            "webservers": {"hosts": {node.name: {"honeyfarm_address": node.address} for node in farm.groups["nginx"]}},
        }
        inventory.write_text(json.dumps(groups))

        def role(hosts, arguments):
            return run(
                "ansible", "-i", inventory, hosts, "-m", "include_role", "-a", f"name=honeyfarm.deploy.{arguments}"
            )

        def holders():
            return [each for each in balancers if each.sh(f"ip -oneline address show to {address}")]

        role("loadbalancers", "loadbalancer")
        until(lambda: len(holders()) == 1, "a holder of the address")
        yield SimpleNamespace(address=address, role=role, holders=holders)


def test_draining_holder_hands_the_address_over_and_breaks_no_connection(pair):
    (holder,) = pair.holders()
    with steady_load(pair.address, 80) as load:
        pair.role(holder.name, "rollout tasks_from=drain")
        assert holder not in pair.holders() and holder.sh("nft list ruleset") == ""
        pair.role(holder.name, "rollout tasks_from=return")
    assert load.resent == 0


def test_standby_takes_over_when_haproxy_dies(pair):
    (holder,) = pair.holders()
    holder.sh("systemctl stop haproxy")
    until(lambda: pair.holders() not in ([], [holder]) and holder not in pair.holders(), "the standby")
    assert "Example Fasteners" in run("curl", "-sS", "--noproxy", "*", "--retry", "3", "-m", "5", pair.address).stdout
