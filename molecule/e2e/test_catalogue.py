"""Every catalogue entry's probes and near misses, through the balancer."""

import re

import pytest
import traffic
from catalogue import ALL_PROBES, NEAR_MISSES, PROBES, SERVERS, all_rules, armed_cves, probes_of, usual_probe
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

    method, target, _ = probe.request.decode("latin-1").split(" ", 2)
    node = farm.node_of(event)
    assert node.server == probe.server
    assert event["vulnerability"] == {"id": probe.cve}
    assert event["source"] == {"ip": source, "port": connection.address[1]}
    assert event["destination"]["port"] == (80 if protocol == "http" else 443)
    assert event["http"]["request"]["method"] == method
    assert event["url"] == {
        "scheme": "http" if protocol == "http" else "https",
        "domain": re.search(rb"Host: (.*)\r", probe.request)[1].decode(),
        "original": target[:2048],
    }
    assert event["honeyfarm"]["placement"] == probe.placement

    (line,) = until(lambda: node.access_log(source), "the access log")
    assert f'"{method} {target} HTTP/1.1" 499 ' in line
    assert node.honeyfarm("show", line.split()[-1])["session"]["id"] == event["honeyfarm"]["session"]


@pytest.mark.parametrize("probe", [probe for probe in ALL_PROBES if probe not in PROBES], ids=str)
def test_probe_of_a_bait_or_the_handshake_is_diverted(farm, source, probe):
    with farm.only(farm.groups[probe.server][0]) as node, node.settings(cves=all_rules(probe.server)):
        answer = probe.ask(farm, source)
        (event,) = farm.diverted(probe.server, source)
    assert probe.is_decoys(answer), answer
    assert event["vulnerability"] == {"id": probe.cve}
    assert node.recorded(event, "in").startswith(probe.request[:8])
    assert answer.body in node.recorded(event, "out")


def test_off_gives_the_stock_answer_and_observe_adds_only_an_event(farm, node, source):
    probes = probes_of(node.server, ALL_PROBES)
    with node.disarmed(), node.undisturbed():
        stock = [probe.ask(farm, fresh_source()).timeless() for probe in probes]
    assert [
        (str(probe), answer) for probe, answer in zip(probes, stock, strict=True) if not probe.is_stock(answer)
    ] == []

    with node.settings(cves=all_rules(node.server, observe=True)):
        assert [probe.ask(farm, source).timeless() for probe in probes] == stock
        status = node.honeyfarm("status")
    assert (status["armed"], status["observing"]) == ([], sorted(all_rules(node.server)))

    def one_event_each():
        seen = [(event["event"]["action"], event["vulnerability"]["id"]) for event in node.events(source)]
        assert seen == [("observed", probe.cve) for probe in probes]
        return True

    until(one_event_each, "the events")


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
    misses = probes_of(node.server, NEAR_MISSES)
    with node.disarmed():
        stock = [miss.ask(farm, fresh_source()).timeless() for miss in misses]
    with node.settings(cves=all_rules(node.server)), node.undisturbed():
        assert [miss.ask(farm, source).timeless() for miss in misses] == stock
    assert [miss for miss, answer in zip(misses, stock, strict=True) if not (answer.status or miss.after)] == []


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


def test_nmap_finds_heartbleed_on_every_server(farm):
    ports = ",".join(str(PORTS[server][1]) for server in SERVERS)
    report = run("nmap", "-n", "-Pn", "-sT", "-p", ports, "--script", "+ssl-heartbleed", "127.0.0.1").stdout
    assert report.count("State: VULNERABLE") == len(SERVERS), report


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
        assert set(node.honeyfarm("status")["armed"]) == armed_cves(node.server)
    assert [min(node.server_processes(confined=False)) for node in nodes] == workers
