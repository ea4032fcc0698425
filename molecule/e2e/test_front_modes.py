"""The balancer's other mode, its reloads, and whose word on a client's address counts."""

import contextlib
import random
import socket

import pytest
import traffic
from catalogue import SERVERS, usual_probe
from client import Connection, request, with_headers
from clones import search
from farm import PORTS, apply_role
from invented_filter import FILTER, invented_filter
from keys import SITE_KEY, every_part, site_pem
from waiting import count, until

CONFIGURATION = "/etc/haproxy/haproxy.cfg"


def reload_balancer(farm):
    def process():
        return next(line for line in farm.haproxy("show info").splitlines() if line.startswith("Pid:"))

    before = process()
    farm.balancer.run("systemctl reload haproxy")
    until(lambda: process() != before, "the new HAProxy")


def test_reload_keeps_a_source_with_its_decoy(farm, source):
    farm.shell("apache", source, "echo kept >/tmp/note")
    with traffic.ordinary(farm, "apache"):
        reload_balancer(farm)
    assert [farm.shell("apache", source, "cat /tmp/note") for _ in range(2)] == ["kept\n"] * 2


def test_proxy_header_from_a_stranger_is_not_believed(farm, server):
    node = farm.groups[server][0]
    for address in [(farm.balancer.address, PORTS[server][0]), (node.address, 80)]:
        with Connection(socket.create_connection(address, 20)) as connection:
            connection.send(b"PROXY TCP4 192.0.2.7 127.0.0.1 40000 80\r\n" + usual_probe(server).request)
            connection.answer()
    assert farm.events("192.0.2.7", server=server) == []


@contextlib.contextmanager
def extra_address(node, address):
    node.run(f"sysctl -q net.ipv6.conf.eth0.disable_ipv6=0 && ip address add {address}/64 dev eth0 nodad")
    try:
        yield address
    finally:
        node.run(f"ip address delete {address}/64 dev eth0")


def test_client_on_ipv6(farm, server, keep):
    client, probe, network = farm.groups["monitors"][0], usual_probe(server), f"fd00:{random.randrange(1, 1 << 16):x}"
    source, front = keep(extra_address(client, f"{network}::2")), keep(extra_address(farm.balancer, f"{network}::1"))
    door = f"exec 3<>/dev/tcp/{front}/{PORTS[server][0]} && cat >&3 && cat <&3"
    page, attack = (
        client.run("bash -c", door, stdin=with_headers(raw, "Connection: close"))
        for raw in (request("/info.php"), probe.request)
    )
    assert f'"client":"{source}"' in page and probe.decoy["contains"] in attack
    farm.diverted(server, source)


class TestTerminate:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def terminate(cls, farm):
        balancer = farm.balancer
        try:
            with balancer.file(CONFIGURATION, balancer.run("cat", CONFIGURATION)):
                apply_role("loadbalancer", [balancer], haproxy_mode="terminate")
                assert balancer.host.file(CONFIGURATION).contains("mode http")
                yield
        finally:
            balancer.run("rm -f", SITE_KEY)
            reload_balancer(farm)
            apply_role("key_custody", [balancer], key_custody_mode="off")

    def test_balancer_holds_no_part_of_the_key(self, farm, source):
        for _ in range(count(20, 10_000)):
            assert farm.ask("nginx", source, request(), "tls1.3").status == 200
        pids = farm.balancer.run("pidof haproxy").split()
        found = search(farm.balancer, every_part(site_pem()) | {"path": [SITE_KEY.encode()]}, map(int, pids))
        assert found.keys() == {"path"}

    def test_filter_blocks(self, farm, source, keep):
        made = invented_filter(farm.web_nodes[0], 4)
        for server in SERVERS:
            node = keep(farm.only(farm.groups[server][0]))
            keep(node.file(FILTER, made.content))
            until(lambda server=server: farm.ask(server, source, request(made.blocked)).status == 403, "the filter")
            for protocol in ["tls1.3", "h2"]:
                statuses = [farm.ask(server, source, request(path), protocol).status for path in (made.blocked, "/")]
                assert statuses == [403, 200], (server, protocol)

    @pytest.mark.parametrize("protocol", ["http", "tls1.3", "h2"])
    @pytest.mark.parametrize("server", SERVERS)
    def test_only_the_attack_itself_is_diverted(self, farm, server, source, protocol):
        probe = usual_probe(server)
        with farm.connect(server, source, protocol) as connection:
            assert probe.is_decoys(connection.ask(probe.request))
            # The next user of a CDN's connection. Each node of the pool gets a turn.
            for _ in farm.groups[server]:
                assert f'"client":"{source}"' in connection.ask(request("/info.php", "Cookie: user=bob")).text
        (event,) = farm.diverted(server, source)
        assert event["source"]["ip"] == source
        assert b"bob" not in farm.node_of(event).recorded(event)
