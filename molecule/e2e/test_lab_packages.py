"""The built packages, and how they stand to Debian's own."""

import json
import re
import tarfile

import pytest
from lab_tools import CHECKOUT, refusal, run

SERVERS = ["nginx", "apache2", "lighttpd"]


def deb(folder, name):
    (path,) = (CHECKOUT / "build" / folder).glob(f"{name}_*.deb")
    return path


def field(path, name):
    return run("dpkg-deb", "--field", path, name).stdout.strip()


@pytest.mark.parametrize("server", SERVERS)
def test_build_sorts_between_debians_version_and_its_next_update(server):
    ours = field(deb("packages", server), "Version")
    debian = field(deb(f"stock/{server}", server), "Version")
    source = re.sub(r"\+b\d+$", "", debian)
    update = re.fullmatch(r"(.*deb13u)(\d+)", source)
    following = f"{update[1]}{int(update[2]) + 1}" if update else f"{source}+deb13u1"
    run("dpkg", "--compare-versions", debian, "lt", ours)
    run("dpkg", "--compare-versions", ours, "lt", following)


@pytest.mark.parametrize("package", ["nginx", "apache2-bin", "lighttpd"])
def test_server_links_the_library(package):
    assert "libhoneyfarm0" in field(deb("packages", package), "Depends")


def test_older_build_never_replaces_a_newer_server(tmp_path):
    index = (CHECKOUT / "build/packages/Packages").read_text()
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/Packages").write_text(
        index.replace(field(deb("packages", "nginx"), "Version"), "1.0-1+honeyfarm1.0")
    )
    settings = json.dumps({"packages_build_dir": str(tmp_path)})
    result = run("ansible-playbook", "playbooks/upgrade.yml", "--limit=nginx[0]", "-e", settings, check=False)
    assert "is newer than the honey-patched build" in refusal(result)
    assert "changed=0" in result.stdout


def test_collection_holds_the_sources_and_no_state(tmp_path):
    run("ansible-galaxy", "collection", "build", "--output-path", tmp_path)
    (archive,) = tmp_path.iterdir()
    with tarfile.open(archive) as tar:
        shipped = {entry.name for entry in tar if not entry.isdir()}
    sources = run(
        "git", "ls-files", "packaging", "patches", "playbooks", "plugins", "roles", "runtime"
    ).stdout.splitlines()
    assert {path for path in sources if not re.search(r"/\.|/testdata/", path)} - shipped == set()
    assert [
        path for path in shipped if re.search(r"^(\.|build/|inventories/lab)|/\.terraform/|tfstate|tfvars", path)
    ] == []
