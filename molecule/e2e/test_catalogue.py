"""Every catalogue entry's probes and near misses, through the balancer."""

import pytest
import traffic
from catalogue import ARMED, PROBES, SERVERS, probes_of, usual_probe
from client import PROTOCOLS, fresh_source, with_headers
from farm import PORTS, playbook
from lab_tools import run
from waiting import until


@pytest.mark.parametrize("protocol", ["http", "tls1.3"])
@pytest.mark.parametrize("probe", PROBES, ids=str)
def test_probe_is_diverted_and_leaves_one_event_and_one_log_line(farm, source, probe, protocol):
    with farm.connect(probe.server, source, protocol) as connection:
        answer = connection.ask(probe.request)
    (event,) = farm.attacks(probe.server, source)
    assert event["event"]["action"] == "diverted", event["event"]
    assert probe.is_decoys(answer), answer

    method, target, _ = probe.request.decode().split(" ", 2)
    node = farm.node_of(event)
    assert node.server == probe.server
    assert event["vulnerability"] == {"id": probe.cve}
    assert event["source"] == {"ip": source, "port": connection.address[1]}
    assert event["destination"]["port"] == (80 if protocol == "http" else 443)
    assert event["http"]["request"]["method"] == method
    assert event["url"] == {
        "scheme": "http" if protocol == "http" else "https",
        "domain": "localhost",
        "original": target,
    }
    assert event["honeyfarm"]["placement"] == probe.placement

    (line,) = until(lambda: node.access_log(source), "the access log")
    assert f'"{method} {target} HTTP/1.1" 499 ' in line
    assert node.honeyfarm("show", line.split()[-1])["session"]["id"] == event["honeyfarm"]["session"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_is_diverted_and_recorded_as_plain_text(farm, server, source, protocol):
    probe = usual_probe(server)
    answer = farm.ask(server, source, with_headers(probe.request, "User-Agent: scanner/1.0"), protocol)
    (event,) = farm.diverted(server, source)
    assert probe.is_decoys(answer)
    assert event["user_agent"] == {"original": "scanner/1.0"}
    assert event["http"].get("version") == ("2" if protocol == "h2" else None)
    assert b"scanner/1.0" in farm.node_of(event).recorded(event, "in")


def test_near_misses_get_the_disarmed_answer_and_no_event(farm, node, source):
    requests = [
        raw.encode("latin-1") for entry in ARMED if entry["server"] == node.server for raw in entry["near_misses"]
    ]
    with node.disarmed():
        stock = [farm.ask(node.server, fresh_source(), raw).timeless() for raw in requests]
    assert [farm.ask(node.server, source, raw).timeless() for raw in requests] == stock
    assert None not in [answer.status for answer in stock]

    # Events are written in order, so once a real attack's is there, none of theirs can follow.
    farm.ask(node.server, source, with_headers(usual_probe(node.server).request, "User-Agent: last"))
    until(lambda: "last" in str(node.events(source)), "the event")
    assert len(node.events(source)) == 1


def test_ordinary_requests_from_an_attackers_address_reach_the_real_site(farm, node, source):
    probe = usual_probe(node.server)
    with farm.connect(node.server, source) as attack:
        assert probe.is_decoys(attack.ask(probe.request))
        traffic.visit(farm, node.server, source)
    farm.attacks(node.server, source, 1)


def test_traversal_reads_invented_data(farm, source):
    answer = farm.ask("apache", source, usual_probe("apache").request)
    (event,) = farm.attacks("apache", source)
    assert "root:x:0:0:" in answer.text
    assert answer.body != farm.node_of(event).host.file("/etc/passwd").content


@pytest.mark.parametrize(
    ("server", "script", "arguments"),
    [
        ("apache", "http-vuln-cve2011-3192", "path=/"),
        ("apache", "http-shellshock", "uri=/cgi-bin/status"),
        ("lighttpd", "http-shellshock", "uri=/cgi-bin/status"),
    ],
)
def test_nmap_says_vulnerable(farm, server, script, arguments):
    scan = ["nmap", "-n", "-Pn", "-sT", "-p", PORTS[server][0], "--script", f"+{script}", "--script-args", arguments]
    assert "State: VULNERABLE" in run(*scan, "127.0.0.1").stdout


def test_playbook_disarms_and_arms_again(farm, keep):
    nodes = [keep(farm.only(farm.groups[server][0])) for server in SERVERS]
    sources = {server: fresh_source() for server in SERVERS}
    workers = [min(node.server_processes(confined=False)) for node in nodes]
    try:
        playbook("honeypatch.yml", nodes, honeypatch_cves=[])
        for probe in PROBES:
            assert probe.is_stock(farm.ask(probe.server, sources[probe.server], probe.request)), probe
        assert [node.honeyfarm("status")["armed"] or [] for node in nodes] == [[], [], []]
    finally:
        playbook("honeypatch.yml", nodes)

    for node in nodes:
        probe = usual_probe(node.server)
        assert probe.is_decoys(farm.ask(node.server, sources[node.server], probe.request))
        farm.attacks(node.server, sources[node.server], 1)
        assert set(node.honeyfarm("status")["armed"]) == {probe.cve for probe in probes_of(node.server)}
    assert [min(node.server_processes(confined=False)) for node in nodes] == workers
