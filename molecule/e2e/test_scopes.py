"""CVEs and banners that are limited to hosts, ports or paths, and sources that are exempt."""

import pytest
from catalogue import ALL_PROBES, PERSONAS, all_rules, probes_of, usual_probe
from client import fresh_network, fresh_source, request

HOSTS = {"shop.test": True, "SHOP.test.:8080": True, "a.b.old.test": True, "old.test": False, "myshop.test": False}


def for_host(raw, host):
    return raw.replace(b"Host: localhost", f"Host: {host}".encode())


@pytest.fixture
def limited(farm, node, source, keep):
    """limited(**scope) limits a CVE and a banner, and returns a test of whether they apply to a request."""
    probe, banner = usual_probe(node.server), PERSONAS[node.server][0]["banner"]

    def applies(host="localhost", protocol="http"):
        attacked = farm.ask(node.server, source, for_host(probe.request, host), protocol)
        visited = farm.ask(node.server, source, for_host(request("/missing"), host), protocol)
        assert probe.is_decoys(attacked) or probe.is_stock(attacked), attacked
        assert probe.is_decoys(attacked) == (visited.headers["server"] == banner), (host, protocol, visited)
        return probe.is_decoys(attacked)

    def limit(**scope):
        keep(node.posing(cves={probe.cve: {"timeout": 60} | scope}, banners=[{"text": banner} | scope]))
        return applies

    return limit


def test_limited_to_virtual_hosts(limited):
    applies = limited(hosts=["shop.test", "*.old.test"])
    assert {host: applies(host) for host in HOSTS} == HOSTS


def test_limited_to_a_listener(limited):
    applies = limited(ports=[443])
    assert [applies(protocol=protocol) for protocol in ("http", "tls1.3", "h2")] == [False, True, True]


def test_exempt_source_gets_the_plain_patch_the_true_banner_and_no_event(farm, node):
    network, banner = fresh_network(), PERSONAS[node.server][0]["banner"]
    inside, outside = f"{network}127", f"{network}128"
    probes = probes_of(node.server, ALL_PROBES)
    with node.disarmed():
        stock = [probe.ask(farm, fresh_source()).timeless() for probe in probes]
    # The lab's backend is the same server, and its banner passes through the proxy.
    exempt = [f"{network}0/25", "127.0.0.1"]
    with node.posing(cves=all_rules(node.server), banners=[{"text": banner}], exempt_sources=exempt):
        with node.undisturbed():
            assert [probe.ask(farm, inside).timeless() for probe in probes] == stock
        answer = usual_probe(node.server).ask(farm, outside)
    assert usual_probe(node.server).is_decoys(answer)
    assert answer.headers["server"] == banner
