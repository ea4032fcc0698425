"""verify.yml on the live lab."""

import pytest
from catalogue import probes_of
from clones import added_directives, unredacted_library
from farm import playbook
from keys import site_pem
from node import EVENTS


def test_every_armed_cve_is_reported_safe_and_raises_no_alert(farm):
    nodes = [pool[0] for name, pool in farm.groups.items() if pool and pool[0].server == name]
    result = playbook("verify.yml", nodes)
    probes = [probe for node in nodes for probe in probes_of(node.server)]
    for probe in probes:
        assert f"{probe.cve} ({probe.name}, HTTPS): diverted, and none of" in result.stdout
    for node in [*nodes, farm.decoy_host]:
        events = node.lines_with('"ip":"127.254.', EVENTS)
        assert events and [event for event in events if '"kind":"alert"' in event] == []


@pytest.mark.parametrize("server", ["lighttpd"])
def test_it_fails_and_names_the_secrets_when_redaction_is_off(farm, node):
    # The site's own key is in custody, and a second one is not.
    path = "/etc/ssl/private/test.pem"
    second = added_directives(node, f'$HTTP["host"] == "other" {{ ssl.pemfile = "{path}" }}')
    # An unredacted clone would keep the heap guard's policy mapped, and the agent would not even hold it.
    unguarded = node.file("/etc/honeyfarm/heap-guard.env", "")
    with farm.restarted(node, unguarded, unredacted_library(node), node.file(path, site_pem(), "600"), second):
        result = playbook("verify.yml", [node], check=False)
    assert result.returncode != 0
    assert "the clone holds another client's cookie" in result.stdout
    assert "the clone holds the private key in" in result.stdout
    assert "the clone holds the key handle in" in result.stdout


def test_it_names_a_probe_that_the_site_does_not_trip(farm):
    request = "GET /no-such-file HTTP/1.1\nHost: localhost\n"
    result = playbook("verify.yml", farm.groups["nginx"][:1], check=False, verify_requests={"cve-2017-7529": request})
    assert result.returncode != 0
    assert "CVE-2017-7529 (overflowing suffixes, HTTP): the probe made no clone" in result.stdout
