from pathlib import Path

import pytest

PATCHES = sorted((Path(__file__).parents[2] / "patches").glob("*/cves/*.patch"))


def test_every_server_has_honey_patches():
    assert {patch.parts[-3] for patch in PATCHES} == {"apache2", "lighttpd", "nginx"}


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: f"{patch.parts[-3]}-{patch.stem}")
def test_a_honey_patch_adds_at_most_15_lines(patch):
    added = [line for line in patch.read_text().splitlines() if line.startswith("+") and not line.startswith("+++ ")]
    assert 1 <= len(added) <= 15
