"""The heap_guard role's variables."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import heap_guard
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid

DEFAULTS = yaml.safe_load((Path(__file__).parents[2] / "roles/heap_guard/defaults/main.yml").read_text())


def settings(**given):
    return heap_guard.settings(
        {key.removeprefix("heap_guard_"): value for key, value in DEFAULTS.items()} | given, "nginx"
    )


def test_nothing_is_guarded_by_default():
    assert settings(units=["php8.4-fpm"])["units"] == []
    assert not settings()["agent"]["enabled"]


def test_settings_are_read_as_people_type_them():
    found = settings(enabled=" Yes", max_padding="64 KiB", spread="On approval", units="php8.4-fpm.service, nginx")
    assert found["units"] == ["nginx", "php8.4-fpm"]
    assert (found["agent"]["max_padding"], found["agent"]["needs_approval"]) == (65536, True)
    assert {settings(sampling=share)["agent"]["sampling"] for share in ("4%", " 4 %", 0.04, ".04")} == {0.04}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sampling", 5),
        ("sampling", "101%"),
        ("sampling", "nan"),
        ("max_padding", "48k"),
        ("max_padding", "1m"),
        ("spread", "never"),
        ("patch_days", 0),
        ("units", ["../ssh"]),
        ("units", ["honeyfarm-agent"]),
        ("units", ["fcgiwrap.socket"]),
        ("users", ["a b"]),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(Invalid, match=f"heap_guard_{name}"):
        settings(**{name: value})
