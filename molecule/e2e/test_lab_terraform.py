"""The Terraform module, on a small farm of its own."""

import json
import socket

import pytest
from lab_tools import CHECKOUT, delete_instances, instances, refusal, run

pytestmark = pytest.mark.no_lab

NAME = "honeyfarm-test-farm"
NODE = f"{NAME}-lb-1"
ONLY_BALANCER = {"lb": 1}


class Farm:
    def __init__(self, folder):
        self.folder = folder
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        self.settings = {
            "source": "./lxd",
            "name": NAME,
            "image": "honeyfarm-base",
            "pool_sizes": ONLY_BALANCER,
            "first_host": 130,
            "ssh_public_key": (folder / "key.pub").read_text(),
            "known_hosts_dir": str(folder / "known_hosts"),
        }
        (folder / "lxd").symlink_to(CHECKOUT / "terraform/lxd")
        self.terraform("init", f"-plugin-dir={CHECKOUT}/.venv/tools/plugins")

    def terraform(self, verb, *options, check=True, **settings):
        root = {
            "module": {"farm": self.settings | settings},
            "output": {"outdated": {"value": "${module.farm.outdated}"}},
        }
        (self.folder / "main.tf.json").write_text(json.dumps(root))
        return run("terraform", f"-chdir={self.folder}", verb, "-no-color", *options, check=check)

    def apply(self, **settings):
        return self.terraform("apply", "-auto-approve", **settings)

    def planned(self, **settings):
        """Return the kind and node of each resource that a plan would touch."""
        self.terraform("plan", "-out=plan", **settings)
        self.plan = plan = json.loads(self.terraform("show", "-json", "plan", **settings).stdout)
        return {(c["name"], c["index"]) for c in plan["resource_changes"] if c["change"]["actions"] != ["no-op"]}

    def ssh(self, command):
        address = instances()[NODE]["devices"]["eth0"]["ipv4.address"]
        options = ["-oStrictHostKeyChecking=yes", f"-oUserKnownHostsFile={self.folder}/known_hosts/{NODE}"]
        return run("ssh", "-F/dev/null", "-i", self.folder / "key", *options, f"root@{address}", command).stdout


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    delete_instances(NAME)
    farm = Farm(tmp_path_factory.mktemp("farm"))
    farm.apply()
    yield farm
    farm.terraform("destroy", "-auto-approve")
    assert not [name for name in instances() if name.startswith(NAME)]


def test_deleted_instance_shows_as_drift_and_comes_back(farm):
    assert farm.planned() == set()
    run("lxc", "delete", "--force", NODE)
    assert farm.planned() == {("instance", NODE), ("running", NODE)}
    farm.apply()
    assert farm.ssh("hostname") == f"{NODE}\n"
    assert farm.planned() == set()


def test_stopped_instance_is_started_and_keeps_its_files(farm):
    farm.ssh("echo kept >/root/marker")
    run("lxc", "stop", "--force", NODE)
    assert farm.planned() == {("running", NODE)}
    farm.apply()
    assert farm.ssh("cat /root/marker") == "kept\n"


def test_edited_instance_shows_as_drift(farm):
    run("lxc", "config", "set", NODE, "user.honeyfarm.group=nginx")
    try:
        assert ("instance", NODE) in farm.planned()
    finally:
        run("lxc", "config", "set", NODE, "user.honeyfarm.group=loadbalancers")


def test_growing_a_pool_touches_only_the_new_nodes(farm):
    planned = farm.planned(pool_sizes=ONLY_BALANCER | {"nginx": 2})
    assert {node for _, node in planned} == {f"{NAME}-nginx-1", f"{NAME}-nginx-2"}


def test_a_new_image_replaces_no_node_unless_asked(farm):
    assert farm.planned(image="honeyfarm") == set()
    assert farm.plan["planned_values"]["outputs"]["outdated"]["value"] == [NODE]
    assert ("instance", NODE) in farm.planned(image="honeyfarm", replace_outdated=True)


def test_ports_change_on_a_running_node(farm):
    farm.ssh("echo kept >/run/marker")
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
    farm.apply(published_ports=[port])
    assert f"127.0.0.1:{port} " in run("ss", "-Hltn").stdout
    farm.apply()
    assert f"127.0.0.1:{port} " not in run("ss", "-Hltn").stdout
    assert farm.ssh("cat /run/marker") == "kept\n"


def test_someone_elses_instance_with_a_nodes_name_is_left_alone(farm):
    theirs = f"{NAME}-nginx-1"
    run("lxc", "init", "--empty", "--no-profiles", "--storage", "honeyfarm", theirs)
    try:
        before = instances()[theirs]
        result = farm.apply(pool_sizes=ONLY_BALANCER | {"nginx": 1}, check=False)
        assert f"{theirs} that honeyfarm did not make" in refusal(result)
        assert instances()[theirs] == before
    finally:
        run("lxc", "delete", theirs)


def test_taken_port_is_named(farm):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert f"Port {port} of this host is taken" in refusal(farm.apply(published_ports=[port], check=False))
    farm.apply()


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"pool_sizes": {"nginx": -1}}, "whole number of nodes from 0 to 10"),
        ({"pool_sizes": {"nginx": 1.5}}, "whole number of nodes from 0 to 10"),
        ({"pool_sizes": {"nginx": 11}}, "whole number of nodes from 0 to 10"),
        ({"pool_sizes": {"caddy": 1}}, "The kinds of node are apache, decoy, lb, lighttpd, monitor, nginx"),
        ({"pool_sizes": {"lb": 0}}, "make lb at least 1"),
        ({"published_ports": [70000]}, "from 1 to 65535"),
        ({"name": "My Farm"}, "lowercase letters"),
        ({"ssh_public_key": "not a key"}, "one line of a .pub file"),
        ({"image": "honeyfarm-test-missing"}, "make image"),
        ({"remote": "honeyfarm-test-missing"}, "lxc remote list"),
        ({"profile": "default"}, "user.honeyfarm.managed=true"),
        ({"first_host": 140}, "fixed addresses only up to host number 199"),
        ({"instance_type": "virtual-machine"}, "Build one for a virtual-machine"),
        ({"members": ["a"]}, "is no cluster"),
    ],
)
def test_bad_variable_is_refused_with_its_cure(farm, settings, cure):
    assert cure in refusal(farm.terraform("plan", check=False, **settings))
