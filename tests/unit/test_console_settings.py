"""The console role's variables."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import console
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid

DEFAULTS = yaml.safe_load((Path(__file__).parents[2] / "roles/console/defaults/main.yml").read_text())


def settings(**given):
    return console.settings({name.removeprefix("console_"): value for name, value in DEFAULTS.items()} | given, "/pem")


def test_the_defaults_listen_on_loopback_and_trust_no_proxy():
    assert settings() == {
        "listen": "127.0.0.1:8090",
        "proxy": {"addresses": [], "user_header": "X-Forwarded-User", "admins": []},
    }


def test_values_as_people_type_them():
    found = settings(address=" [::] ", port="8443", proxy_addresses="192.0.2.1", proxy_admins="ann, bo")
    assert (found["listen"], found["proxy"]["admins"]) == ("[::]:8443", ["ann", "bo"])
    assert settings(address="Localhost")["listen"] == "127.0.0.1:8090"


@pytest.mark.parametrize(
    "given",
    [
        {"address": "monitor.example"},
        {"port": 443},
        {"certificate": "/etc/ssl/console.pem"},
        {"proxy_addresses": ["0.0.0.0/0"]},
        {"proxy_user_header": "X User"},
        {"proxy_admins": ["ann"]},
    ],
)
def test_a_wrong_value_is_named(given):
    with pytest.raises(Invalid, match=f"console_{next(iter(given))}"):
        settings(**given)
