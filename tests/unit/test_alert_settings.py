from pathlib import Path

import pytest
import yaml
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import alerts
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid

DEFAULTS = yaml.safe_load((Path(__file__).resolve().parents[2] / "roles/alerts/defaults/main.yml").read_text())
HOOK = {"type": "webhook", "url": "https://example.org/SECRET"}


def settings(**given):
    return alerts.settings({name.removeprefix("alerts_"): value for name, value in DEFAULTS.items()} | given)


def test_by_default_nothing_leaves_the_monitor():
    found = settings()
    assert found["outputs"] == [{"type": "file", "name": "events", "path": "/var/log/honeyfarm-monitor/events.jsonl"}]
    assert found["metrics_listen"] == "127.0.0.1:9464"


def test_settings_as_people_type_them():
    found = settings(
        outputs=[{"type": " Slack", "url": "HTTPS://example.org/A\r\n", "threshold": "LOW"}],
        digest_every="30 min",
        metrics_address="[::1]",
    )
    assert found["outputs"] == [{"type": "slack", "name": "slack", "url": "HTTPS://example.org/A", "threshold": "low"}]
    assert (found["digest_every"], found["metrics_listen"]) == (1800, "[::1]:9464")
    assert "metrics_listen" not in settings(metrics_address="")


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        ({"outputs": HOOK["url"]}, "must be a list"),
        ({"outputs": [HOOK["url"]]}, "must be a mapping"),
        ({"outputs": [{"type": HOOK["url"]}]}, "file, syslog"),
        ({"outputs": [HOOK | {"url": "example.org/SECRET"}]}, "https://"),
        ({"outputs": [HOOK | {"url": "https://example.org:SECRET"}]}, "https://"),
        ({"outputs": [HOOK | {"type": "syslog"}]}, "udp://"),
        ({"outputs": [HOOK | {"type": "slack", "send": "events"}]}, "one of: alerts."),
        ({"outputs": [HOOK | {"headers": {"A": "SECRET\nB: c"}}]}, "one line"),
        ({"outputs": [HOOK | {"path": "/SECRET"}]}, "Remove it"),
        ({"outputs": [HOOK, HOOK]}, "name of its own"),
        ({"outputs": [{"type": "file", "path": "/etc/passwd"}]}, "/var/log/honeyfarm-monitor"),
        ({"metrics_address": "0.0.0.0", "metrics_token": "SECRET"}, "16 characters"),
    ],
)
def test_a_fault_names_its_cure_and_no_secret(given, cure):
    with pytest.raises(Invalid) as problem:
        settings(**given)
    assert cure in str(problem.value) and "SECRET" not in str(problem.value)
