"""The image as Packer published it, read from its archive."""

import hashlib
import re
import tarfile
from pathlib import PurePosixPath

import pytest
from lab_tools import CHECKOUT, instances, run

PRIVATE_KEY = re.compile(rb"^-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n[A-Za-z0-9+/]{32}", re.MULTILINE)
COMPILER = re.compile(r"(.*-)?(gcc|g\+\+|cc|cc1|clang|tcc|as|ld|go)(-\d+)?")


class Image:
    def __init__(self, archive):
        self.entries, self.digests, self.keys = {}, {}, []
        with tarfile.open(archive) as tar:
            for entry in tar:
                path = entry.name.removeprefix("rootfs")
                self.entries[path] = entry
                if entry.isfile():
                    content = tar.extractfile(entry).read()
                    self.digests[path] = hashlib.sha256(content).hexdigest()
                    if b"PRIVATE KEY-----" in content and PRIVATE_KEY.search(content):
                        self.keys.append(path)
                    if path == "/var/lib/dpkg/status":
                        self.status = content.decode()

    def copies_of(self, file):
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        return [path for path in self.digests if self.digests[path] == digest]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    run("lxc", "image", "export", "honeyfarm", folder)
    (archive,) = folder.iterdir()
    try:
        return Image(archive)
    finally:
        archive.unlink()


def test_image_has_our_builds(image):
    versions = dict(
        re.findall(r"^Package: (.+)\nStatus: install ok installed\n(?:.+\n)*?Version: (.+)", image.status, re.M)
    )
    for package in ("nginx", "apache2-bin", "lighttpd", "libhoneyfarm0", "honeyfarm"):
        assert "+honeyfarm1." in versions[package]
    assert {"criu", "lxc", "haproxy"} <= versions.keys()


def test_image_has_no_compiler(image):
    programs = [
        PurePosixPath(path) for path, entry in image.entries.items() if not entry.isdir() and entry.mode & 0o111
    ]
    assert PurePosixPath("/usr/bin/dpkg") in programs
    assert [path for path in programs if COMPILER.fullmatch(path.name)] == []


def test_image_has_no_key(image):
    assert image.keys == []
    assert [path for path in image.entries if re.search(r"/ssh_host_|^/root/\.ssh", path)] == []


def test_image_has_no_identity(image):
    assert image.entries["/etc/machine-id"].size == 0
    for path in ("/etc/hostname", "/var/lib/dbus/machine-id", "/var/lib/systemd/random-seed"):
        assert path not in image.digests
    assert [path for path in image.digests if path.startswith("/var/log/") and image.entries[path].size] == []


def test_image_starts_no_server(image):
    enabled = {PurePosixPath(path).stem for path in image.entries if re.match(r"/etc/systemd/system/.*\.wants/", path)}
    assert "systemd-networkd" in enabled
    assert not enabled & {"nginx", "apache2", "lighttpd", "haproxy", "honeyfarm-agent", "ssh", "fcgiwrap"}


def test_vulnerable_bash_is_only_in_the_decoys_root(image):
    copies = image.copies_of(CHECKOUT / "build/decoy/bash")
    assert copies
    assert all(path.startswith("/var/lib/honeyfarm-decoy/") for path in copies)


def test_unredacted_library_is_not_in_the_image(image):
    assert image.copies_of(CHECKOUT / "build/unredacted/libhoneyfarm.so.0") == []


@pytest.mark.parametrize("path", ["/etc/machine-id", "/etc/ssh/ssh_host_ed25519_key.pub"])
def test_nodes_share_no_identity(path):
    nodes = [name for name, node in instances().items() if node["config"].get("user.honeyfarm.farm") == "honeyfarm"]
    assert len({run("lxc", "exec", node, "--", "cat", path).stdout for node in nodes}) == len(nodes) > 1


def test_the_builds_own_check_finds_what_is_planted(tmp_path):
    for folder in ("usr/bin", "etc", "srv", "root/.ssh"):
        (tmp_path / folder).mkdir(parents=True)
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "srv/site")
    for path in ("usr/bin/x86_64-linux-gnu-gcc-14", "usr/bin/ls", "etc/machine-id", "root/.ssh/authorized_keys"):
        (tmp_path / path).write_text("planted")
    assert set(run("roles/image_scrub/files/find-leftovers.sh", tmp_path).stdout.splitlines()) == {
        "compiler /usr/bin/x86_64-linux-gnu-gcc-14",
        "identity /etc/machine-id",
        "key /root/.ssh/authorized_keys",
        "key /srv/site",
    }
