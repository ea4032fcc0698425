"""The monitor collects each event once, whatever breaks, and its commands reach the whole farm."""

import base64
import collections
import contextlib
import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from catalogue import SERVERS, usual_probe
from client import fresh_source, with_headers
from lab_tools import run
from node import AGENT, EVENTS
from waiting import count, until
from witness import MONITOR, PATIENCE, witnessing

STATE = "/var/lib/honeyfarm-monitor"
STORED = """
import sqlite3, sys
store = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True)
for (body,) in store.execute("SELECT body FROM events WHERE instr(body, ?)", sys.argv[2:]):
    print(body, end="")
"""
OFFER = """
import http.client, socket, sys
call = http.client.HTTPConnection("honeyfarm")
call.sock = socket.socket(socket.AF_UNIX)
call.sock.connect("/run/honeyfarm/calls.sock")
call.request("POST", "/v1/merge", sys.stdin.read())
sys.exit(call.getresponse().status != 200)
"""


@pytest.fixture
def monitor(farm):
    return farm.groups["monitors"][0]


def stored(monitor, text, path=f"{STATE}/monitor.db"):
    return [json.loads(line) for line in monitor.run("python3 -IS -c", STORED, path, f'"{text}"').splitlines()]


def ids(events):
    return sorted(event["event"]["id"] for event in events)


def state_of(monitor, node):
    return next(state for state in monitor.honeyfarm("nodes") if state["name"] == node.name)


def fill(node, folder):
    assert b"No space" in node.call(f"cat /dev/zero >{folder}/filler").stderr


@contextlib.contextmanager
def small_disk(node, folder, size):
    node.run(f"mount -t tmpfs -o size={size} small", folder)
    try:
        yield
    finally:
        node.run("umount --lazy", folder)


def test_an_attack_on_each_server_reaches_the_console_and_a_webhook(farm):
    with witnessing(farm) as attack:
        for server in SERVERS:
            assert max(attack(server)) < PATIENCE


def test_a_remote_session_is_shown_ended_kept_and_erased_from_the_monitor(farm, monitor, source):
    farm.shell("apache", source, "echo loot >/tmp/dropped; /usr/bin/id")
    (attack,) = farm.diverted("apache", source)
    session = attack["honeyfarm"]["session"]

    def shown(*wanted):
        story = monitor.honeyfarm("show", attack["event"]["id"])
        told = json.dumps(story) + repr([base64.b64decode(entry.get("data", "")) for entry in story["timeline"]])
        assert [words for words in wanted if words not in told] == []
        return story["session"]

    live = until(lambda: shown("uid=33", "command-run"), "the session")
    assert (live["state"], sorted(live["nodes"])) == ("live", sorted([attack["host"]["name"], farm.decoy_host.name]))
    assert session in monitor.run("honeyfarm sessions --live --source", source)
    assert f"from {source}" in monitor.run("honeyfarm tail --no-follow -n 100")

    monitor.run("honeyfarm end", session[:8])
    assert until(lambda: shown("file-left", '"end_reason": "operator"'), "the end")["state"] == "ended"
    assert "loot" not in farm.shell("apache", source, "cat /tmp/dropped; echo")

    monitor.run("honeyfarm hold", session)
    monitor.run("honeyfarm erase --yes", source)
    assert {event["honeyfarm"]["session"] for event in stored(monitor, source)} == {session}
    with monitor.folder() as folder:
        monitor.run("honeyfarm backup", f"{folder}/copy.db")
        assert attack in stored(monitor, source, f"{folder}/copy.db")
    monitor.run("honeyfarm hold --release", session)
    monitor.run("honeyfarm erase --yes", source)
    assert stored(monitor, source) == []
    for node in (farm.node_of(attack), farm.decoy_host):
        assert node.events(source) == [] and node.honeyfarm("sessions", "--source", source) == []


@contextlib.contextmanager
def attacking(farm, server, source):
    """Attack without pause. Yield {an attack's user agent: whether a decoy answered} for those that got an answer."""
    probe, answered, stop = usual_probe(server), {}, threading.Event()

    def attack():
        for number in range(100_000):
            if stop.wait(count(0.01, 0.1)):
                return
            with contextlib.suppress(OSError):
                answer = farm.ask(server, source, with_headers(probe.request, f"User-Agent: attack-{number}"))
                if answer.status:
                    answered[f"attack-{number}"] = answer.status == probe.decoy["status"]

    thread = threading.Thread(target=attack)
    thread.start()
    try:
        yield answered
    finally:
        stop.set()
        thread.join()


@contextlib.contextmanager
def cut_off(node):
    rules = "table inet cut { chain input { type filter hook input priority 0; tcp dport 7444 drop; }; }"
    node.run("nft -f -", stdin=rules + "\n")
    try:
        yield
    finally:
        node.run("nft delete table inet cut")


@pytest.mark.parametrize("server", ["apache"])
def test_no_event_is_lost_or_doubled_by_kills_and_a_partition(farm, monitor, node, source):
    def await_diversions():
        before = sum(answered.copy().values())
        until(lambda: sum(answered.copy().values()) > before + 5, "diversions", timeout=60)

    with attacking(farm, node.server, source) as answered:
        for _ in range(count(2, 10)):
            for machine, unit in ((node, AGENT), (monitor, MONITOR)):
                await_diversions()
                machine.run("systemctl kill --kill-whom=main --signal KILL", unit)
                until(lambda: machine.call("honeyfarm status").returncode == 0, unit)  # noqa: B023
        with cut_off(node):
            until(lambda: not state_of(monitor, node)["up"], "the monitor to miss the node")
            time.sleep(count(0, 300))
            await_diversions()
            assert len(stored(monitor, source)) < len(node.events(source))

    def collected():
        events = stored(monitor, source)
        assert ids(events) == ids(node.events(source))
        alerts = [event for event in events if event["event"]["kind"] == "alert"]
        times = collections.Counter(event["user_agent"]["original"] for event in alerts)
        assert set(times.values()) == {1} and answered.keys() - times.keys() == set()
        return True

    until(collected, "the events", timeout=60)
    node.await_pool()
    node.await_decoy_hosts()


@pytest.mark.parametrize("server", ["apache"])
def test_with_a_nodes_disk_full_it_diverts_and_the_monitor_counts_the_loss(farm, monitor, node, source):
    probe, folder = usual_probe(node.server), EVENTS.rpartition("/")[0]
    before = node.honeyfarm("status")["events_dropped"]
    with small_disk(node, folder, "4k"):
        fill(node, folder)
        for _ in range(3):
            assert farm.ask(node.server, source, probe.request).status == probe.decoy["status"]
        until(lambda: state_of(monitor, node)["status"]["events_dropped"] >= before + 3, "the count")
    node.restart(AGENT)
    node.await_pool()
    node.await_decoy_hosts()


def test_with_the_monitors_disk_full_events_wait_on_their_node(farm, monitor, source, keep):
    keep(contextlib.ExitStack()).callback(monitor.restart, MONITOR)
    keep(small_disk(monitor, STATE, "1g"))
    monitor.run(f"chown {MONITOR}: {STATE}")
    monitor.restart(MONITOR)
    monitor.run(f"until mount -o remount,size=$(($(du -sk {STATE} | cut -f1) + 64))k {STATE}; do :; done")
    fill(monitor, STATE)

    def refused_by_the_disk():
        farm.ask("apache", source, usual_probe("apache").request)
        return any("full" in state.get("error", "") for state in monitor.honeyfarm("nodes"))

    until(refused_by_the_disk, "the fault to show", timeout=60)
    monitor.run("mount -o remount,size=1g", STATE)
    until(lambda: ids(stored(monitor, source)) == ids(farm.events(source)), "the events", timeout=120)


@pytest.mark.parametrize("server", ["lighttpd"])
def test_the_self_test_diverts_on_every_node_and_names_a_fault(farm, monitor, node):
    for each in farm.web_nodes:
        each.await_decoy_hosts()
    started = datetime.now(UTC)
    monitor.run("honeyfarm self-test")
    for each in farm.web_nodes:
        result = state_of(monitor, each)["self_test"]
        assert result["passed"] and datetime.fromisoformat(result["time"]) > started
        events = [json.loads(line) for line in each.lines_with('"ip":"127.254.', EVENTS)]
        events = [event for event in events if datetime.fromisoformat(event["@timestamp"]) > started]
        assert "diverted" in [event["event"]["action"] for event in events]
        assert all(event["honeyfarm"]["self_test"] and event["event"]["kind"] == "event" for event in events)
    assert "127.254." not in monitor.run("honeyfarm sessions --since 1m")
    with node.agent_out("full"):
        assert b"plain patch (pool-empty)" in node.call("honeyfarm self-test").stderr


def test_a_learned_rule_is_approved_by_ansible_and_reaches_every_web_node(farm, monitor):
    name, expires = fresh_source(), (datetime.now(UTC) + timedelta(minutes=3)).isoformat()
    offer = {"kind": "test", "id": name, "body": {}, "state": "awaiting", "expires": expires}
    farm.web_nodes[0].run("python3 -IS -c", OFFER, stdin=json.dumps([{"version": 1, "offer": offer}]))

    def state_on(node):
        return {rule["id"]: rule["state"] for rule in node.honeyfarm("learned", "--kind", "test")}.get(name)

    def approve(*options):
        arguments = f"kind=test id={name} state=approved"
        return run("ansible", monitor.name, "-m", "honeyfarm.deploy.learned_rule", "-a", arguments, *options).stdout

    until(lambda: state_on(monitor) == "awaiting", "the offer")
    assert "CHANGED" in approve("--check") and state_on(monitor) == "awaiting"
    assert "CHANGED" in approve()
    until(lambda: {state_on(node) for node in farm.web_nodes} == {"active"}, "the decision")
    assert "SUCCESS" in approve()
    assert state_on(farm.decoy_host) is None
