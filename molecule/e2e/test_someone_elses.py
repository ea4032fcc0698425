"""A request that came through a shared proxy, or from a lured browser, may be someone else's."""

import secrets

import pytest
import traffic
from catalogue import shellshock, usual_probe
from client import fresh_source, request, with_headers
from clones import search
from planting import Secrets

SIGNS = [
    "Via: 1.1 cache",
    "Forwarded: for=192.0.2.1",
    "X-Forwarded-For: 192.0.2.1",
    "Origin: http://localhost:1",
    "Sec-Fetch-Site: cross-site",
    "Cookie: session={}",
    "cOOKIE:session={}",
    "Authorization: Bearer {}",
]
STORED = ["/var/log/honeyfarm"]


def assert_harmless(connection, answer, event):
    """A decoy gave one answer, which a cache or a browser can do nothing with."""
    assert event["event"]["action"] == "diverted" and event["honeyfarm"]["someone_elses"]
    assert "no-store" in answer.headers["cache-control"]
    assert "set-cookie" not in answer.headers
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert answer.headers["content-type"] == "text/plain"
    assert answer.headers["connection"] == "close" and connection.rest() == b""


def assert_not_stored(node, events, values):
    recorded = b"".join(node.recorded(event) for event in events)
    assert [value for value in values if value in recorded] == []
    assert search(node, {"secret": values}, paths=STORED) == {}


def test_request_with_a_sign_gets_one_harmless_answer_and_its_credentials_go_nowhere(farm, node):
    probe, secret, events = usual_probe(node.server), secrets.token_hex(8), []
    for sign in SIGNS:
        source = fresh_source()
        with farm.connect(node.server, source) as connection:
            answer = connection.ask(with_headers(probe.request, sign.format(secret)))
            (event,) = farm.attacks(node.server, source)
            assert_harmless(connection, answer, event)
        assert probe.is_decoys(answer), sign
        assert event["source"]["ip"] == source
        events.append(event)
    assert_not_stored(node, events, [secret.encode()])


def test_listed_proxy_needs_no_sign(farm, node, source, keep):
    keep(node.settings(shared_proxies=[source]))
    with farm.connect(node.server, source) as connection:
        answer = connection.ask(usual_probe(node.server).request)
        assert_harmless(connection, answer, *farm.attacks(node.server, source))
    traffic.visit(farm, node.server, source)


@pytest.mark.parametrize("server", ["apache", "lighttpd"])
def test_program_in_the_decoy_sees_no_credential_and_chooses_no_header(farm, node, source):
    secret = secrets.token_hex(8)
    headers = "echo Content-Type: text/html; echo Set-Cookie: a=b; echo Cache-Control: max-age=600; echo"
    raw = request("/cgi-bin/status", f"User-Agent: () {{ :;}}; {headers}; /usr/bin/env", f"Cookie: session={secret}")
    with farm.connect(node.server, source) as connection:
        answer = connection.ask(raw)
        (event,) = farm.attacks(node.server, source)
        assert_harmless(connection, answer, event)
    assert "REQUEST_METHOD=GET" in answer.text and secret not in answer.text
    assert_not_stored(node, [event], [secret.encode()])


@pytest.mark.parametrize("server", ["apache", "lighttpd"])
def test_cookie_that_is_itself_the_attack_is_the_attackers_own(farm, server, source):
    raw = shellshock("id").replace(b"User-Agent:", b"Cookie:")
    assert "uid=33" in farm.ask(server, source, raw).text


@pytest.mark.parametrize("protocol", ["http", "tls1.3"])
@pytest.mark.parametrize("pipelined", [False, True], ids=["later", "pipelined"])
def test_another_users_request_on_the_attackers_connection_enters_no_decoy(farm, node, source, protocol, pipelined):
    probe, user = usual_probe(node.server), Secrets("the next user")
    theirs, _ = user.request("form")
    with farm.connect(node.server, source, protocol) as connection:
        connection.send(probe.request + theirs if pipelined else probe.request)
        assert probe.is_decoys(connection.answer())
        if not pipelined:
            connection.send(theirs)
        # A proxy sends the request again on a new connection if this one closes unanswered.
        assert connection.answer().status is None
    events = farm.attacks(node.server, source)
    assert_not_stored(node, events, [form for forms in user.needles().values() for form in forms])


def test_attack_on_a_connection_that_carries_another_stream_gets_the_plain_patch(farm, node, source):
    probe, (theirs, _) = usual_probe(node.server), Secrets("the other user").request("form")
    with farm.connect(node.server, source, "h2") as connection:
        connection.send(theirs[:-4])
        with connection.another_stream():
            assert probe.is_stock(connection.ask(probe.request))
        connection.send(theirs[-4:])
        assert "Welcome, alice" in connection.answer().text
    assert farm.attacks(node.server, source)[0]["event"]["reason"] == "multiplexed"


def test_browsers_attack_over_http2_gets_the_plain_patch(farm, server, source):
    probe = usual_probe(server)
    assert probe.is_stock(farm.ask(server, source, with_headers(probe.request, "Cookie: session=theirs"), "h2"))
    assert farm.attacks(server, source)[0]["event"]["reason"] == "someone-elses"
