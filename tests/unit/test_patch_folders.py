import re
from pathlib import Path

import pytest
from ansible_collections.honeyfarm.deploy.plugins.filter.validation import FilterModule
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import arming, catalogue

FILTERS = FilterModule().filters()
CVE = "CVE-2099-1234"
TEMPLATE = Path(__file__).parents[2] / "runtime/internal/authoring/templates/cve.yml.tmpl"


@pytest.fixture
def folder(tmp_path):
    """A folder with the entry that `honeyfarm patch new` writes."""
    entry = re.sub(r"(?s)\n\{\{- if .*?\}\}|\n\{\{- else.*?end\}\}", "", TEMPLATE.read_text())
    entry = entry.replace("{{.CVE}}", CVE).replace("{{.Server}}", "nginx")
    package = tmp_path / "own patches/nginx"
    (package / "cves").mkdir(parents=True)
    (package / f"cves/{CVE}.yml").write_text(re.sub(r"\{\{.*?\}\}", "400", entry))
    (package / f"cves/{CVE}.patch").write_text("")
    (package / "series").write_bytes(f"# Mine\r\n cves/{CVE}.patch -p1\r\n".encode())
    return package.parent


def policy(extra_dirs, item=None):
    given = {"cves": [item or {"id": CVE, "state": "observe"}], "persona": [], "exempt_sources": []}
    return FILTERS["check_policy"](given | {"timeout": 300, "placement": "auto"}, "nginx", [], extra_dirs=extra_dirs)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("typed", [lambda path: [path], lambda path: f" {path}/ ", lambda path: [path, f"{path}/."]])
def test_an_own_cve_is_known_only_while_its_folder_is_listed(folder, typed):
    assert policy(typed(str(folder)))["value"]["cves"][CVE]["observe"]
    assert "not in the catalogue" in policy([])["problem"]


def test_an_entry_that_can_only_report_needs_no_probe(folder):
    edit(folder / f"nginx/cves/{CVE}.yml", "probes:", "probes: []\nunused:")
    assert CVE in policy([str(folder)])["value"]["cves"]
    assert CVE not in [
        probe["cve"] for probe in FILTERS["check_probes"]({}, "nginx", extra_dirs=[str(folder)])["value"]
    ]


def test_a_new_entry_is_opt_in_until_the_operator_says_otherwise(folder):
    assert "is opt-in" in policy([str(folder)], CVE)["problem"]
    edit(folder / f"nginx/cves/{CVE}.yml", "opt_in: true", "opt_in: No")
    assert list(policy([str(folder)], CVE)["value"]["cves"]) == [CVE]
    with catalogue.including([str(folder)]):
        assert CVE in arming.unrestricted_cves()


def test_verify_sends_the_own_probe(folder):
    probes = FILTERS["check_probes"]({}, "nginx", extra_dirs=[str(folder)])["value"]
    assert [probe["decoy"] for probe in probes if probe["cve"] == CVE] == [{"status": None}]


def test_the_build_takes_the_series_and_its_patches(folder):
    assert FILTERS["check_patch_folders"]([str(folder)])["value"] == {
        "folders": [str(folder)],
        "inputs": {"nginx": ["extra/0/nginx/series", f"extra/0/nginx/cves/{CVE}.patch"]},
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "cure"),
    [
        ("series", f"cves/{CVE}", "#", "would arm nothing"),
        ("series", f"cves/{CVE}", "gone", "remove the line"),
        ("series", "cves/", "../nginx/cves/", "no file below"),
        (f"cves/{CVE}.yml", "class: crash", "class: [", "cannot be read"),
        (f"cves/{CVE}.yml", CVE, "CVE-2099-9999", "Name both"),
        (f"cves/{CVE}.yml", "server: nginx", "server: apache", "one of: nginx"),
        (f"cves/{CVE}.yml", "executes: never", "executes: no", "one of: never"),
        (f"cves/{CVE}.yml", "opt_in: true", "opt-in: true", "true or false"),
        (f"cves/{CVE}.yml", "probes:", "probe:", "list of probes"),
        (f"cves/{CVE}.yml", "decoy: {status: null}", "decoy: dropped", "a decoy with a status"),
        (f"cves/{CVE}.yml", 'request: "GET / HTTP/1.1', 'request: "/', "has no request"),
    ],
)
def test_a_fault_in_the_folder_names_its_cure(folder, file, old, new, cure):
    edit(folder / "nginx" / file, old, new)
    assert cure in policy([str(folder)])["problem"]


def test_a_wrong_path_names_its_cure(folder):
    assert "absolute path" in policy(["patches"])["problem"]
    assert "List the folder that holds" in policy([str(folder / "nginx")])["problem"]


def test_a_shipped_cve_cannot_be_replaced(folder):
    for file in (folder / "nginx/series", folder / f"nginx/cves/{CVE}.yml"):
        edit(file, CVE, "CVE-2017-7529")
    for file in list((folder / "nginx/cves").iterdir()):
        file.rename(file.with_stem("CVE-2017-7529"))
    assert "honeyfarm itself" in policy([str(folder)])["problem"]
