"""The agent role's variables."""

import pytest
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import agent
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid

HOSTS = {"b": {"honeyfarm_address": "2001:db8::1", "agent_port": "99"}, "a": {"honeyfarm_address": " 192.0.2.1"}}


def settings(node="web", hosts=HOSTS, **given):
    return agent.settings(
        {"shared_proxies": [], "port": 7443, "budget": {}, "limits": {}} | given, node, [*hosts], hosts
    )


def test_web_nodes_call_and_decoy_hosts_listen():
    assert settings()["decoy_hosts"] == [
        {"name": "a", "address": "192.0.2.1:7443"},
        {"name": "b", "address": "[2001:db8::1]:99"},
    ]
    assert "listen" not in settings()
    assert settings("a")["listen"] == "192.0.2.1:7443" and "decoy_hosts" not in settings("a")


def test_untidy_values_are_taken():
    found = settings(
        shared_proxies="192.0.2.0/24, 2001:DB8::1",
        budget={"node_rate": " 5"},
        limits={"idle": "2 min", "local_wait": "90 MS", "remote_wait": 1.5, "event_log": "1 MiB"},
    )
    assert found["shared_proxies"] == ["192.0.2.0/24", "2001:db8::1/128"]
    assert found["budget"] == {"node_rate": 5}
    assert found["limits"] == {"idle": 120, "local_wait": "90ms", "remote_wait": "1500ms", "event_log": 1 << 20}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"shared_proxies": ["cdn"]}, "agent_shared_proxies"),
        ({"port": 0}, "agent_port"),
        ({"budget": {"node_rate": 0}}, "agent_budget.node_rate"),
        ({"limits": {"idel": 5}}, "unknown key"),
        ({"limits": {"local_wait": 75}}, "bare number is seconds"),
        ({"limits": {"event_log": "2k"}}, "at least 64k"),
        ({"limits": {"recordings": "1m"}}, "session_recording"),
        ({"hosts": {"a": {}}}, "no honeyfarm_address"),
    ],
)
def test_fault_is_named(given, words):
    with pytest.raises(Invalid, match=words):
        settings(**given)
