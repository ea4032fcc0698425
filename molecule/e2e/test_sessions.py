"""A local session: who shares it, what it cannot reach, how it ends, and how the command shows it."""

import json
import secrets
from datetime import datetime

import pytest
from catalogue import SHELLSHOCK, USUAL_CVES, armed_cves, usual_probe
from client import fresh_source, request, with_headers
from listener import listening
from node import AGENT, EVENTS
from waiting import count, until


def sessions_of(events):
    return {event["honeyfarm"]["session"] for event in events}


def test_scan_from_one_source_is_one_session_and_another_source_has_its_own(farm, node, source):
    probe, other = usual_probe(node.server), fresh_source()
    for address in [source] * 10 + [other]:
        assert probe.is_decoys(farm.ask(node.server, address, probe.request))
    (first,) = sessions_of(farm.diverted(node.server, source, 10))
    assert sessions_of(farm.diverted(node.server, other)) != {first}


def test_mapped_addresses_and_ipv6_prefixes_count_as_one_source(farm, node, source):
    def session_of(address, logged_as):
        with farm.connect_as(node.server, address) as connection:
            assert probe.is_decoys(connection.ask(with_headers(probe.request, f"User-Agent: {address}")))
        (event,) = until(lambda: [e for e in node.events(address) if "user_agent" in e], "the event")
        assert event["source"]["ip"] == logged_as
        return event["honeyfarm"]["session"]

    probe = usual_probe(node.server)
    assert probe.is_decoys(farm.ask(node.server, source, probe.request))
    assert sessions_of(farm.diverted(node.server, source)) == {session_of(f"::ffff:{source}", source)}
    site = f"2001:db8:{0x1000 + secrets.randbelow(0xF000):x}"
    first, neighbour, stranger = (session_of(ip, ip) for ip in (f"{site}:1::1", f"{site}:1::2", f"{site}:2::1"))
    assert first == neighbour != stranger


def test_decoy_is_destroyed_at_the_timeout_and_the_pool_refills(farm, node, source, keep):
    probe = usual_probe(node.server)
    keep(node.armed(probe.cve, timeout=3))
    before, others = node.await_pool(), node.server_processes(confined=True)
    connection = keep(farm.connect(node.server, source))
    assert probe.is_decoys(connection.ask(probe.request))
    (clone,) = node.server_processes(confined=True) - others
    namespace = node.run(f"readlink /proc/{clone}/ns/pid").strip()

    assert connection.rest() == b""
    (ended,) = until(lambda: node.events(source, "session-ended"), "the session to end")
    assert ended["event"]["reason"] == "timeout"
    assert ended["event"]["duration"] >= 3e9
    assert namespace not in node.call("readlink /proc/[0-9]*/ns/pid").stdout.decode()
    after = node.await_pool()
    assert after["idle"] == before["idle"] > 0 and after["created"] > before["created"]

    assert probe.is_decoys(farm.ask(node.server, source, probe.request))
    assert len(sessions_of(farm.diverted(node.server, source, 2))) == 2


@pytest.mark.parametrize("server", ["apache"])
def test_traversal_cannot_read_a_file_of_the_node(farm, node, source, keep):
    def read(path):
        return farm.ask("apache", source, request(f"/icons/.%2e/.%2e/.%2e/.%2e{path}"))

    marker = secrets.token_hex(8)
    path = keep(node.file(f"/var/www/html/{secrets.token_hex(8)}.txt", marker))
    assert marker in farm.ask("apache", source, request(path.removeprefix("/var/www/html"))).text
    assert read("/etc/passwd").status == 200
    for way in (path, f"/proc/1/root{path}", f"/proc/self/root{path}", f"/proc/self/cwd/..{path}"):
        answer = read(way)
        assert answer.status in (403, 404) and marker not in answer.text


@pytest.mark.parametrize("server", ["lighttpd"])
def test_local_decoy_cannot_reach_a_listener_on_its_node(farm, node, source, keep):
    keep(node.armed(SHELLSHOCK, execute_placement="local"))
    with listening(node) as listener:
        knocks = "".join(f"(echo >/dev/tcp/{ip}/{listener.port}); " for ip in ("127.0.0.1", node.address))
        node.run("bash -c", knocks)
        assert "tried" in farm.shell(node.server, source, f"{knocks} echo tried")
    assert listener.peers == ["127.0.0.1", node.address], "only the node's own two connections may arrive"
    assert farm.diverted(node.server, source)[0]["honeyfarm"]["placement"] == "local"


def test_status_sessions_and_show_tell_of_an_attack(farm, node, source):
    probe = usual_probe(node.server)
    before = node.honeyfarm("status")
    answer = farm.ask(node.server, source, probe.request)
    (event,) = farm.diverted(node.server, source)
    name = event["honeyfarm"]["session"]

    status = node.honeyfarm("status")
    assert node.host.service(AGENT).is_enabled
    assert status["running"] and status["node"] == node.name
    assert set(status["armed"]) == armed_cves(node.server)
    assert status["diverted"] == before["diverted"] + 1
    assert probe.cve in node.run("honeyfarm status")

    (session,) = node.honeyfarm("sessions", "--source", source)
    expected = {"id": name, "source": source, "state": "live", "placement": "local", "cves": [probe.cve], "attacks": 1}
    assert session.items() >= expected.items()
    assert (datetime.fromisoformat(session["deadline"]) - datetime.fromisoformat(session["started"])).seconds == 300
    assert f"{name} " in node.run("honeyfarm sessions --live")

    assert node.recorded(event, "in") == probe.request
    assert probe.decoy["contains"].encode() in node.recorded(event, "out")
    shown = node.run("honeyfarm show", name[:8].upper())
    assert probe.request.decode().splitlines()[0] in shown and f"HTTP/1.1 {answer.status}" in shown


def test_hostile_text_stays_text(farm, node, source):
    # Servers refuse most control characters in a header, but none in a body.
    agent = 'a" 200 0 "-" "b\\" \x9b2J \xff </script> $(id) ' + "\u202e\u2028".encode().decode("latin-1")
    body = b'\x1b[2J\x1b]0;title\x07\r\x00\n{"event":{"action":"forged"}}\n'
    probe = usual_probe(node.server)
    with farm.connect(node.server, source) as connection:
        assert probe.is_decoys(connection.ask(with_headers(probe.request, f"User-Agent: {agent}")))
        assert connection.ask(request("/", method="POST", body=body)).status
    (event,) = farm.diverted(node.server, source)
    assert event["user_agent"]["original"] == agent.encode("latin-1").decode(errors="replace")
    until(lambda: body in node.recorded(event, "in"), "the recording")

    name = event["honeyfarm"]["session"]
    (line,) = until(lambda: node.access_log(source), "the access log")
    assert line.endswith(f'" {event["event"]["id"]}') and '" 200 0 "' not in line
    outputs = [node.run("honeyfarm", *words) for words in (["show", name], ["show", name, "--json"], ["sessions"])]
    for text in [*outputs, *node.lines_with(name, EVENTS)]:
        assert text.replace("\n", "").isprintable(), ascii(text)
    assert "\\x1b[2J" in outputs[0]
    assert all(json.loads(line)["honeyfarm"]["session"] == name for line in node.lines_with(name, EVENTS))


def test_many_attacks_stay_within_the_disk_limits(farm, keep):
    node = keep(farm.only(farm.groups["lighttpd"][-1]))
    probe, kib = usual_probe("lighttpd"), 1024
    keep(node.armed(USUAL_CVES["lighttpd"], timeout=1))
    node.restart(AGENT)
    keep(node.settings(limits={"event_log": 64 * kib, "recordings": 256 * kib, "session_recording": 64 * kib}))
    node.await_pool()
    loud = with_headers(probe.request, f"User-Agent: {'x' * 2000}", f"X-Filling: {'x' * 4000}")
    for _ in range(count(8, 200)):
        source = fresh_source()
        until(lambda: node.honeyfarm("status")["pool"]["idle"], "a warm decoy")
        assert all(probe.is_decoys(farm.ask("lighttpd", source, loud)) for _ in range(15))
    until(lambda: node.events(source, "session-ended"), "the newest events")

    def size(path):
        return sum(map(int, node.run("find", path, "-type", "f", "-printf", "%s ").split()))

    # A file is rotated once it is full, so each of the eight may run over by one event.
    assert 32 * kib < size("/var/log/honeyfarm") <= (64 + 8 * 3) * kib
    assert 64 * kib < size("/var/lib/honeyfarm/sessions") <= 256 * kib


@pytest.mark.parametrize("server", ["lighttpd"])
def test_spare_clone_takes_the_next_attack_and_ends_with_its_worker(farm, node, source):
    probe = usual_probe(node.server)

    def attack():
        assert probe.is_decoys(probe.ask(farm, source))
        return until(lambda: len(found := node.spares()) == 2 and found, "a spare and its maker")

    node.end_spares()
    first, second = attack(), attack()
    assert len(first & second) == 1
    # Out of the unit, nothing but their worker's end stops them.
    for pid in second:
        node.run(f"for list in /sys/fs/cgroup/{{.,*}}/init.scope/cgroup.procs; do echo {pid} >$list; done; :")
    farm.restart_server(node)
    until(lambda: not node.spares(), "the spares to end")
