"""Personas as scanners see them, clones that pass for the real server, and audit.yml."""

import contextlib
import time

import pytest
from catalogue import ENTRIES, PERSONAS, SERVERS, usual_probe
from client import fresh_source, request
from farm import PORTS, apply_role, pattern
from lab_tools import refusal, run
from node import BANNER_DELAY

DEFAULTS = {server: PERSONAS[server][0] for server in SERVERS}
ORDINARY = [
    request("/"),
    request("/", method="HEAD"),
    request("/", "Range: bytes=0-9"),
    request("/", "Range: bytes=9999999-"),
    request("/", "If-None-Match: *"),
    request("/", method="OPTIONS"),
    request("/", method="DELETE"),
    request("/missing"),
    request("/.git/config"),
    request("/%zz"),
]


def looks(answer):
    """All that must not tell a clone from the real server. A decoy has a home page of its own."""
    page = answer.body if answer.status >= 400 else None
    return answer.line, list(answer.headers), answer.headers["server"], answer.headers.get("content-type"), page


def assert_clone_looks_real(farm, server):
    probe, source = usual_probe(server), fresh_source()
    for raw in ORDINARY:
        with farm.connect(server, source) as diverted, farm.connect(server, source) as real:
            assert probe.is_decoys(diverted.ask(probe.request))
            # Apache's first answer on a connection differs from its later ones.
            real.ask(request("/"))
            assert looks(diverted.ask(raw)) == looks(real.ask(raw)), raw


def audit(nodes):
    return run("ansible-playbook", "playbooks/audit.yml", "--tags=story", "--limit", pattern(nodes), check=False)


def test_clone_looks_like_the_real_server(farm, node):
    assert_clone_looks_real(farm, node.server)


def test_audit_passes_the_lab(farm):
    result = audit([farm.groups[server][0] for server in SERVERS])
    assert result.returncode == 0, result.stdout


class TestWithPersonas:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def posing(cls, farm):
        nodes = [farm.groups[server][0] for server in SERVERS]
        with contextlib.ExitStack() as undo:
            undo.callback(time.sleep, BANNER_DELAY)
            for node in nodes:
                # Afterwards this brings back the lab's own file.
                undo.enter_context(node.disarmed())
            names = [persona["name"] for persona in DEFAULTS.values()]
            apply_role("honeypatch", nodes, honeypatch_persona=names, honeypatch_cves="persona")
            time.sleep(BANNER_DELAY)
            yield

    def test_just_the_personas_cves_are_armed(self, node):
        opt_in = {entry["id"] for entry in ENTRIES if entry["opt_in"]}
        assert set(node.honeyfarm("status")["armed"]) == set(DEFAULTS[node.server]["cves"]) - opt_in
        assert DEFAULTS[node.server]["banner"] in node.run("honeyfarm status")

    def test_clone_looks_like_the_real_server(self, farm, node, source):
        assert farm.ask(node.server, source, request("/")).headers["server"] == DEFAULTS[node.server]["banner"]
        assert_clone_looks_real(farm, node.server)

    def test_nmap_reports_the_personas_version(self, farm, keep):
        for server in SERVERS:
            keep(farm.only(farm.groups[server][0]))
        ports = ",".join(str(PORTS[server][0]) for server in SERVERS)
        report = run("nmap", "-n", "-Pn", "-sT", "-sV", "--version-light", "-p", ports, "127.0.0.1").stdout
        for server, product in {"nginx": "nginx", "apache": "Apache httpd", "lighttpd": "lighttpd"}.items():
            assert f"{product} {DEFAULTS[server]['versions']['server']}" in report

    def test_audit_names_what_does_not_hold(self, farm):
        nginx, apache = farm.groups["nginx"], farm.groups["apache"][0]
        with apache.settings(cves={"CVE-2014-0160": {"timeout": 60, "ports": [80]}}):
            report = refusal(audit([*nginx, apache]))
        assert "HTTP/2 is offered, and nginx/1.4.0 predates it" in report
        assert "TLS 1.3 is offered, and nginx/1.4.0 predates it" in report
        assert "CVE-2014-0160 is armed, but Apache/2.4.49 (Unix) never had it" in report
        assert "CVE-2014-0160 can never be reached. It needs: TLS" in report
        assert all(f"{peer} is in the same pool, and differs in" in report for peer in nginx[1:])
