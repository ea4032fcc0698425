"""The off switch."""

import contextlib

import pytest
from catalogue import usual_probe
from client import fresh_source, request
from farm import playbook
from node import AGENT
from waiting import until

BANNER = "lighttpd/1.4.31"


def await_persona(farm, shown):
    def check():
        assert (farm.ask("lighttpd", fresh_source(), request("/")).headers.get("server") == BANNER) == shown
        return True

    until(check, "the banner")


@pytest.mark.parametrize("server", ["lighttpd"])
@pytest.mark.parametrize("agent", ["running", "hung", "stopped"])
def test_off_ends_diversions_sessions_and_personas_until_on(farm, node, source, keep, agent):
    probe = usual_probe(node.server)
    keep(node.settings(banners=[{"text": BANNER}]))
    await_persona(farm, True)
    with contextlib.ExitStack() as undo, farm.connect(node.server, source) as held:
        undo.callback(node.await_pool)
        undo.callback(node.run, "honeyfarm on")
        assert probe.is_decoys(held.ask(probe.request))
        node.run(
            {"running": "true", "hung": f"systemctl kill -s STOP {AGENT}", "stopped": f"systemctl stop {AGENT}"}[agent]
        )

        node.run("honeyfarm off")
        assert held.rest() == b""
        assert probe.is_stock(farm.ask(node.server, fresh_source(), probe.request))
        node.restart(AGENT)
        node.reload_agent()
        assert node.honeyfarm("status")["off"] and node.server_processes(confined=True) == set()
        assert probe.is_stock(farm.ask(node.server, fresh_source(), probe.request))
        await_persona(farm, False)
    assert probe.is_decoys(farm.ask(node.server, fresh_source(), probe.request))


def test_playbook_switches_the_fleet_and_arming_does_not_undo_it(farm):
    nodes = [farm.groups["nginx"][0], farm.decoy_host]
    try:
        playbook("off.yml", nodes)
        playbook("honeypatch.yml", nodes[:1], decoy_timeout=299)
        for node in nodes:
            status = node.honeyfarm("status")
            assert status["off"] and status["armed"] == [] and "listen" not in status
    finally:
        playbook("off.yml", nodes, honeyfarm_off=False)
        playbook("honeypatch.yml", nodes[:1])
    assert nodes[0].honeyfarm("status")["armed"]
    for node in farm.web_nodes:
        node.await_decoy_hosts()
