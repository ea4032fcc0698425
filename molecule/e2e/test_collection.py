"""The installed collection makes a farm from an empty folder, through an HTTPS remote, and resizes it under load.

At reduced counts the lab's packages and image stand in for the project's own, and one node is replaced.
"""

import contextlib
import http.client
import io
import json
import socket
import tarfile

import pytest
from lab_tools import CHECKOUT, delete_instances, instances, refusal, run
from load import steady_load
from project import COLLECTION, Project
from waiting import FULL_COUNTS, count, until

pytestmark = pytest.mark.no_lab

NAME = "honeyfarm-test-shop"
SIZES = count({"lb": 1, "nginx": 2}, {"lb": 2, "nginx": 2, "decoy": 1, "monitor": 1})
PLACEMENT = count("local", "remote")
OVERFLOW = {"Range": "bytes=-21103,-9223372036854754705"}


def sh(node, script):
    return run("lxc", "exec", f"{NAME}-{node}", "--", "sh", "-ec", script).stdout.strip()


def nodes():
    """Return each node's LXD settings, by the end of its name."""
    found = instances().items()
    return {name.removeprefix(f"{NAME}-"): each["config"] for name, each in found if name.startswith(f"{NAME}-")}


def image():
    return json.loads(run("lxc", "query", f"/1.0/images/aliases/{NAME}").stdout)["target"]


def drop_image():
    for each in json.loads(run("lxc", "query", "/1.0/images?recursion=1").stdout):
        aliases = [alias["name"] for alias in each["aliases"]]
        if aliases == [NAME]:
            run("lxc", "image", "delete", NAME)
        elif NAME in aliases:
            run("lxc", "image", "alias", "delete", NAME)


@contextlib.contextmanager
def https_remote(folder):
    """Yield the environment of a client that has the remote "far", and cannot find LXD's Unix socket."""
    before = run("lxc", "config", "get", "core.https_address").stdout.strip()
    assert before.startswith("127.0.0.1:") or not before, f"LXD already listens on {before}"
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = before or f"127.0.0.1:{free.getsockname()[1]}"
    folder.mkdir()
    client = ["env", f"LXD_CONF={folder}", "lxc"]
    run("lxc", "config", "set", "core.https_address", address)
    try:
        token = run("lxc", "config", "trust", "add", "--quiet", "--name", NAME).stdout.split()[-1]
        run(*client, "remote", "add", "far", token)
        assert json.loads(run(*client, "query", "far:/1.0").stdout)["auth"] == "trusted"
        yield {"LXD_CONF": str(folder), "LXD_DIR": "/nonexistent", "LXD_SOCKET": "/nonexistent"}
    finally:
        for trusted in json.loads(run("lxc", "query", "/1.0/certificates?recursion=1").stdout):
            if trusted["name"] == NAME:
                run("lxc", "config", "trust", "remove", trusted["fingerprint"])
        run("lxc", "config", "set", f"core.https_address={before}")


class Shop(Project):
    def build(self, *targets):
        """Images and packages are built on this machine's LXD, whatever the farm runs on."""
        self.run("env", "-u", "LXD_CONF", "-u", "LXD_DIR", "-u", "LXD_SOCKET", "make", *targets, f"IMAGE={NAME}")

    def get(self, headers):
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=30)) as connection:
            try:
                connection.request("GET", "/", headers={"Host": "localhost", **headers})
            except OSError as error:
                raise AssertionError(error) from error
            answer = connection.getresponse()
            return answer.status, answer.read()

    def check_diversion(self):
        until(lambda: self.get({}) == (200, (self.folder / "site/index.html").read_bytes()), "the site", 60)
        until(lambda: b"\nKEY: http://" in self.get(OVERFLOW)[1], "a decoy's answer", 60)

        def events():
            logs = [sh(node, "cat /var/log/honeyfarm/events.jsonl || true") for node in ("nginx-1", "nginx-2")]
            return [json.loads(line) for log in logs for line in log.splitlines()]

        diverted = until(lambda: [each for each in events() if each["event"]["action"] == "diverted"], "an event")
        assert {each["honeyfarm"]["placement"] for each in diverted} == {PLACEMENT}

    def load(self):
        return steady_load(self.address, 80, download="/large")

    def backends(self):
        """Return the web nodes that the first balancer uses, with the number of connections that each has had."""
        ask = "import socket; s = socket.socket(1); s.connect('/run/haproxy/admin.sock'); s.send(b'show stat\\n')"
        rows = [row.split(",") for row in sh("lb-1", f'python3 -c "{ask}; print(s.makefile().read())"').splitlines()]
        return {
            row[1].removeprefix(f"{NAME}-"): int(row[7])
            for row in rows
            if row[0] == "webservers" and row[17] == "UP" and row[1] != "BACKEND"
        }


@contextlib.contextmanager
def shop_from(folder, source, remote, **environment):
    delete_instances(NAME)
    drop_image()
    shop = Shop(folder, source, "lxd", ANSIBLE_STRATEGY=count("honeyfarm.deploy.quick", "linear"), **environment)
    shop.set(name=NAME, image=NAME, remote=remote, pool_sizes=SIZES, first_host=100, pool_capacity=4)
    shop.edit("inventory/group_vars/all/site.yml", "# (honeypatch_cves)", rf"decoy_placement: {PLACEMENT}\n\1")
    (shop.folder / "site/large").write_bytes(bytes(32 << 20))
    try:
        if FULL_COUNTS:
            shop.build("image")
            shop.run("make", "init")
            shop.terraform("apply", "-auto-approve")
            # As on AWS, the decoy host can reach no mirror.
            sh("decoy-1", "ip route delete default; : >/etc/resolv.conf")
        else:
            (shop.folder / "build").symlink_to(CHECKOUT / "build")
            lab_image = json.loads(run("lxc", "query", "/1.0/images/aliases/honeyfarm").stdout)["target"]
            run("lxc", "image", "alias", "create", NAME, lab_image)
        shop.run("make", "up")
        shop.address = shop.outputs()["virtual_address"]
        yield shop
        shop.terraform("destroy", "-auto-approve")
        assert nodes() == {}
    finally:
        delete_instances(NAME)
        drop_image()


def new_image(shop):
    if FULL_COUNTS:
        return shop.build("--assume-old=packages", "image")
    run("lxc", "image", "export", NAME, shop.folder.parent / "image")
    (archive,) = shop.folder.parent.glob("image.tar")
    with tarfile.open(archive, "a") as tar:
        tar.addfile(tarfile.TarInfo("rootfs/etc/newer"), io.BytesIO())
    drop_image()
    run("lxc", "image", "import", archive, "--alias", NAME)
    archive.unlink()


class TestFromATarball:
    @pytest.fixture(scope="class")
    @classmethod
    def shop(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("shop")
        with https_remote(folder / "lxc") as environment, shop_from(folder, "tarball", "far", **environment) as shop:
            yield shop

    def test_farm_diverts_an_attack(self, shop):
        assert shop.run("lxc", "list", "local:", check=False).returncode != 0
        shop.check_diversion()

    @pytest.mark.acceptance
    def test_pool_grows_and_shrinks_under_load(self, shop):
        if FULL_COUNTS:
            # The image now holds an older build than the project does.
            shop.edit(f"{COLLECTION}/galaxy.yml", r"(?m)^version: .*", r"\g<0>1")
            shop.build("packages")
        with shop.load():
            shop.set(pool_sizes=SIZES | {"nginx": 4})
            shop.run("make", "up")
            assert shop.backends().keys() == {"nginx-1", "nginx-2", "nginx-3", "nginx-4"}
            until(lambda: sh("nginx-4", "grep -c 'GET / ' /var/log/nginx/access.log || true") != "0", "a request")
            index = (shop.folder / "build/packages/Packages").read_text()
            for node in ("nginx-3", "nginx-4"):
                assert f"Version: {sh(node, 'dpkg-query -W honeyfarm').split()[1]}\n" in index
                started = float(sh(node, "journalctl -q -u nginx -o short-unix").split()[0])
                assert int(sh(node, "stat -c %Y /var/lib/dpkg/status")) <= started
            shop.set(pool_sizes=SIZES)
            shop.run("make", "up")
            assert shop.backends().keys() == {"nginx-1", "nginx-2"} == {node for node in nodes() if "nginx" in node}

    def test_nodes_are_replaced_from_a_new_image_under_load(self, shop):
        new_image(shop)
        replaced = set(count(["nginx-1"], nodes()))
        options = count([f"-escaling_hosts={NAME}-nginx-1"], ["-escaling_replace_monitors=true"])
        with shop.load():
            shop.run("ansible-playbook", "honeyfarm.deploy.replace", *options)
        newest = image()
        assert {node for node, settings in nodes().items() if settings["volatile.base_image"] == newest} == replaced
        assert shop.backends().keys() == {"nginx-1", "nginx-2"}
        assert set(shop.outputs()["outdated"]) == {f"{NAME}-{node}" for node in nodes().keys() - replaced}
        shop.check_diversion()

    def test_an_edit_that_would_replace_nodes_at_once_is_refused(self, shop):
        before = nodes()
        shop.set(pool_capacity=3)
        try:
            assert "with no drain, so nothing was changed" in refusal(shop.run("make", "up", check=False))
        finally:
            shop.set(pool_capacity=4)
        assert nodes() == before


if FULL_COUNTS:

    def test_farm_from_a_git_url_with_opentofu_diverts_an_attack(tmp_path):
        with shop_from(tmp_path, "git", "local", TERRAFORM="tofu") as shop:
            shop.check_diversion()
            shop.terraform("plan", "-detailed-exitcode")
