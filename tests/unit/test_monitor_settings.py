"""The monitor role's variables, and the self-test's probes."""

import pytest
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import monitor, probes
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid

DEFAULTS = {"max_age": "90d", "max_size": "4GiB", "self_test_every": "15m", "internal_networks": "unrouted"}
GROUPS = {"webservers": ["web"], "decoy_hosts": ["decoy"], "monitors": ["monitor"]}
HOSTS = {"web": {"honeyfarm_address": "192.0.2.1"}, "decoy": {"honeyfarm_address": "::1", "agent_monitor_port": "9"}}


def test_defaults():
    assert monitor.settings(DEFAULTS, GROUPS, HOSTS) == {
        "nodes": [
            {"name": "web", "kind": "web-node", "address": "192.0.2.1:7444"},
            {"name": "decoy", "kind": "decoy-host", "address": "[::1]:9"},
        ],
        "max_age": 90 * 86400,
        "max_size": 4 << 30,
        "self_test_every": 900,
    }


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("max_age", " 30 Days", 30 * 86400),
        ("self_test_every", "Never", 0),
        ("self_test_every", 300, 300),
        ("internal_networks", "10.0.0.0/8, 192.0.2.1", ["10.0.0.0/8", "192.0.2.1/32"]),
        ("internal_networks", [], []),
    ],
)
def test_values_as_people_type_them(name, typed, meant):
    assert monitor.settings(DEFAULTS | {name: typed}, GROUPS, HOSTS)[name] == meant


@pytest.mark.parametrize(
    ("given", "groups", "message"),
    [
        ({"max_age": 90}, {}, "such as 90d"),
        ({"max_size": "1m"}, {}, "at least 16m"),
        ({"self_test_every": "often"}, {}, "or never"),
        ({}, {"monitors": ["a", "b"]}, "one monitor"),
        ({}, {"monitors": ["decoy"]}, "another machine"),
    ],
)
def test_refusals_name_the_cure(given, groups, message):
    with pytest.raises(Invalid, match=message):
        monitor.settings(DEFAULTS | given, GROUPS | groups, HOSTS)


def test_self_test_probes_only_what_is_armed_and_within_its_scope():
    given = {"host": "localhost", "requests": {}, "http_port": "80", "https_port": 443}
    found = probes.for_self_test(given, "apache", {"CVE-2021-41773": {"hosts": ["*.example.org"]}})["probes"]
    assert [(probe["cve"], probe["executes"]) for probe in found] == [("CVE-2021-41773", e) for e in (False, True)]
    assert all("Host: www.example.org\r\n" in probe["request"] for probe in found)
