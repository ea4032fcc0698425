"""Whatever fails, an attack gets the answer of a disarmed server, and ordinary requests get theirs.

`make bench` measures how soon.
"""

import contextlib

import pytest
import traffic
from catalogue import probes_of, usual_probe
from client import fresh_source, with_headers
from waiting import until

# What goes wrong, and the reason that events then give.
FAULTS = {"killed": "agent-unreachable", "stopped": "agent-unreachable", "hung": "agent-timeout", "full": "pool-empty"}
# When the agent refuses late, the clone gives the plain patch, and a clone of Apache has no proxy workers.
NEEDS_A_BACKEND = "CVE-2021-40438"


@contextlib.contextmanager
def fault(farm, node, how):
    # The decoy host is full as well, so that the probes which would go there are refused too.
    elsewhere = farm.decoy_host.agent_out(how) if how == "full" else node.settings(limits={"local_wait": "75ms"})
    with elsewhere, node.agent_out(how):
        yield


@pytest.mark.parametrize("name", FAULTS)
def test_fault_gives_the_disarmed_answer_and_says_why(farm, node, source, name):
    def answers(source):
        # A clone that refuses serves one request, and says so in its headers.
        return [
            (probe.cve, farm.ask(node.server, source, with_headers(probe.request, "Connection: close"), way).timeless())
            for probe in probes_of(node.server)
            for way in ["http", "tls1.3"]
        ]

    with node.disarmed():
        stock = answers(fresh_source())
    with traffic.ordinary(farm, node.server), fault(farm, node, name):
        for (cve, answer), (_, expected) in zip(answers(source), stock, strict=True):
            if cve == NEEDS_A_BACKEND and name in ("hung", "full"):
                assert answer.status == 503
            else:
                assert answer.headers == expected.headers and answer == expected

    events = [event["event"] for event in farm.attacks(node.server, source, len(stock))]
    assert {(event["action"], event["reason"]) for event in events} == {("refused", FAULTS[name])}
    probe = usual_probe(node.server)
    assert probe.is_decoys(farm.ask(node.server, source, probe.request))


def test_source_past_its_budget_gets_the_plain_patch_and_others_do_not(farm, node, source, keep):
    probe = usual_probe(node.server)
    keep(node.settings(budget={"source_rate": 1, "source_burst": 2}))
    answers = [farm.ask(node.server, source, probe.request) for _ in range(12)]
    assert probe.is_decoys(answers[0]) and all(probe.is_decoys(a) or probe.is_stock(a) for a in answers)
    reasons = [event["event"].get("reason") for event in farm.attacks(node.server, source, len(answers))]
    assert reasons.count("budget") == sum(map(probe.is_stock, answers)) > 0
    assert probe.is_decoys(farm.ask(node.server, fresh_source(), probe.request))


@pytest.mark.parametrize(("server", "protocol"), [("nginx", "http"), ("apache", "tls1.3")])
def test_killed_agent_takes_its_clones_and_their_connections_along(farm, node, source, protocol, keep):
    probe = usual_probe(node.server)
    connection = keep(farm.connect(node.server, source, protocol))
    assert probe.is_decoys(connection.ask(probe.request))
    (event,) = farm.diverted(node.server, source)
    assert node.honeyfarm("sessions", "--source", source)[0]["state"] == "live"
    with node.agent_out("killed"):
        assert connection.rest() == b""
        until(lambda: not node.server_processes(confined=True), "the clone to end")
        assert node.honeyfarm("sessions", "--source", source)[0]["state"] == "interrupted"
    (ended,) = until(lambda: node.events(event["honeyfarm"]["session"], "session-ended"), "the session's last event")
    assert ended["event"]["reason"] == "agent-died"


@pytest.mark.parametrize("server", ["nginx"])
def test_refused_fork_gives_the_plain_patch(farm, node, source):
    probe, limit = usual_probe(node.server), f"systemctl set-property --runtime {node.program} TasksMax"
    node.end_spares()
    try:
        node.run(f"{limit}=1")
        assert probe.is_stock(probe.ask(farm, source))
    finally:
        node.run(f"{limit}=infinity")
    assert [event["event"]["reason"] for event in farm.attacks(node.server, source)] == ["fork-failed"]
