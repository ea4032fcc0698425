"""A diverted connection goes on: keep-alive, pipelining, and bodies that are on their way or large."""

import hashlib
import random

import pytest
import traffic
from catalogue import SHELLSHOCK, shellshock, usual_probe
from client import request, with_headers
from waiting import count, until

both_protocols = pytest.mark.parametrize("protocol", ["http", "tls1.3"])
cgi_servers = pytest.mark.parametrize("server", ["apache", "lighttpd"])
MB = 1 << 20


def is_real(answer):
    """Only the real site runs PHP."""
    return answer.status == 200 and '"sapi":"fpm-fcgi"' in answer.text


@both_protocols
def test_connection_is_real_before_an_attack_and_stays_in_the_decoy_after(farm, server, source, protocol):
    probe = usual_probe(server)
    with farm.connect(server, source, protocol) as connection:
        assert is_real(connection.ask(request("/info.php")))
        assert probe.is_decoys(connection.ask(probe.request))
        later = connection.ask(request("/?later"))
        assert later.status == 200
        assert probe.is_decoys(connection.ask(probe.request))
        assert not is_real(connection.ask(request("/info.php")))
    first, second = farm.diverted(server, source, 2)
    assert first["honeyfarm"]["session"] == second["honeyfarm"]["session"]
    recorded = farm.node_of(first).recorded(first, "in")
    assert recorded == probe.request + request("/?later") + probe.request + request("/info.php")


@both_protocols
def test_pipelined_requests_are_each_answered_once_and_in_order(farm, server, source, protocol):
    probe = usual_probe(server)
    with farm.connect(server, source, protocol) as connection:
        connection.send(request("/") + probe.request + request("/missing") + request("/", "Connection: close"))
        before, attack, missing, last = (connection.answer() for _ in range(4))
        assert connection.rest() == b""
    assert before.body == traffic.HOME_PAGE
    assert probe.is_decoys(attack)
    assert (missing.status, last.status) == (404, 200)
    farm.diverted(server, source)


@both_protocols
def test_attack_that_arrives_byte_by_byte_is_diverted(farm, server, source, protocol):
    probe = usual_probe(server)
    with farm.connect(server, source, protocol) as connection:
        for at in range(len(probe.request)):
            connection.send(probe.request[at : at + 1])
        assert probe.is_decoys(connection.answer())
    (event,) = farm.diverted(server, source)
    assert farm.node_of(event).recorded(event, "in") == probe.request


@both_protocols
def test_decoy_gives_the_real_sites_headers_and_error_pages(farm, node, source, protocol):
    probe = usual_probe(node.server)
    requests = [request("/"), request("/", method="HEAD"), request("/missing"), request("/.htaccess")]
    with farm.connect(node.server, source, protocol) as real, farm.connect(node.server, source, protocol) as decoy:
        real.ask(request("/"))
        assert probe.is_decoys(decoy.ask(probe.request))
        for raw in requests:
            expected, got = real.ask(raw).timeless(), decoy.ask(raw).timeless()
            assert list(got.headers.items()) == list(expected.headers.items())
            assert got == expected


def digest_line(body):
    return f"{hashlib.sha256(body).hexdigest()}  -\n"


@cgi_servers
@both_protocols
@pytest.mark.parametrize("placement", ["local", "remote"])
def test_body_reaches_the_decoys_program_whole(farm, node, source, protocol, placement, keep):
    keep(node.armed(SHELLSHOCK, execute_placement=placement))
    generator = random.Random(1)

    # The attack is diverted while most of its body has yet to be sent.
    body = generator.randbytes(50_000)
    raw = shellshock("sha256sum", method="POST", body=body)
    with farm.connect(node.server, source, protocol) as connection:
        connection.send(raw[:-40_000])
        assert farm.diverted(node.server, source)[0]["honeyfarm"]["placement"] == placement
        connection.send(raw[-40_000:])
        assert connection.answer().text == digest_line(body)

    for size in (1, 36_000, 200_000, 4 * MB):
        body = generator.randbytes(size)
        answer = farm.ask(node.server, source, shellshock("sha256sum", method="POST", body=body), protocol)
        assert answer.text == digest_line(body), size

    chunks = b"".join(b"3e8\r\n" + body[at : at + 1000] + b"\r\n" for at in range(0, 5000, 1000)) + b"0\r\n\r\n"
    raw = with_headers(shellshock("sha256sum", method="POST"), "Transfer-Encoding: chunked") + chunks
    assert farm.ask(node.server, source, raw, protocol).text == digest_line(body[:5000])


@cgi_servers
@both_protocols
def test_large_answer_arrives_whole(farm, server, source, protocol):
    answer = farm.ask(server, source, shellshock("seq 400000"), protocol)
    assert answer.body.split() == [b"%d" % number for number in range(1, 400_001)]


def peak_memory(node, pids):
    lines = node.run("grep -h VmHWM", *(f"/proc/{pid}/status" for pid in pids)).splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines)


def upload(connection, head, megabytes):
    connection.send(with_headers(head, f"Content-Length: {megabytes * MB}"))
    for _ in range(megabytes):
        connection.send(b"x" * MB)
    return connection.answer()


def test_large_upload_passes_with_flat_memory(farm, node, source):
    megabytes = count(64, 200)
    workers = node.server_processes(confined=False)
    before = peak_memory(node, workers)
    with farm.connect(node.server, source) as connection:
        assert upload(connection, request("/login", method="POST"), megabytes).status == 200
    assert peak_memory(node, workers) - before < 16 * MB


@pytest.mark.parametrize("server", ["apache"])
def test_attackers_large_upload_is_relayed_with_flat_memory(farm, node, source, keep):
    megabytes = count(128, 200)
    keep(node.settings(limits={"session_recording": MB}))
    agent = [node.honeyfarm("status")["pid"]]
    node.run(f"echo 5 >/proc/{agent[0]}/clear_refs")
    before = peak_memory(node, agent)
    with farm.connect(node.server, source) as connection:
        assert int(upload(connection, shellshock("wc -c", method="POST"), megabytes).text) == megabytes * MB
    assert peak_memory(node, agent) - before < 48 * MB
    until(lambda: node.honeyfarm("sessions", "--source", source)[0]["truncated"], "the recording to say that it is cut")
