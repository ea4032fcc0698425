"""The signatures role's variables, as people type them."""

import pytest
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import signatures
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid

DEFAULTS = {"mode": "observe", "expiry": "30d", "min_requests": 1000, "samples_per_second": 10}


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [("mode", " Block ", "block"), ("mode", False, "off"), ("expiry", "2 days", 172800), ("min_requests", "500", 500)],
)
def test_accepted(name, given, wanted):
    assert signatures.settings(DEFAULTS | {name: given})["signatures"][name] == wanted


@pytest.mark.parametrize(
    ("name", "given"), [("mode", True), ("expiry", "400d"), ("min_requests", 0), ("samples_per_second", "all")]
)
def test_refusal_names_the_variable(name, given):
    with pytest.raises(Invalid, match=f"signatures_{name} is"):
        signatures.settings(DEFAULTS | {name: given})
