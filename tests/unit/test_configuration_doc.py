import runpy
from pathlib import Path

import pytest
import yaml
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import sites

ROOT = Path(__file__).parents[2]


def options(role):
    return yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"].get("options") or {}


def test_pages_are_up_to_date():
    generator = runpy.run_path(ROOT / "scripts/configuration_doc.py")
    for page, text in generator["pages"]():
        assert page.read_text() == text, "Run scripts/configuration_doc.py"


@pytest.mark.parametrize("file", sorted(ROOT.glob("roles/*/defaults/main.yml")), ids=lambda file: file.parts[-3])
def test_documented_defaults_are_those_in_force(file):
    defaults, documented = yaml.safe_load(file.read_text()) or {}, options(file.parents[1])
    assert defaults.keys() <= documented.keys()
    for name, value in defaults.items():
        if "{{" not in str(value):
            assert documented[name].get("default") == value, name


def test_documented_site_keys_are_those_accepted():
    site = options(ROOT / "roles/webserver")["webserver_sites"]["options"]
    assert set(site) == set(sites.SITE_KEYS)
    assert set(site["locations"]["options"]) == set(sites.LOCATION_KEYS)
