"""The scripts that set a host up and clean it, run by a user with sudo on a fresh Debian 13 with an LXD of its own."""

import json
import re

import pytest
from lab_tools import delete_instances, refusal, run

pytestmark = pytest.mark.no_lab

HOST = "honeyfarm-test-host"
KINDS = ("instances", "images", "profiles", "networks", "storage-pools")

THEIR_THINGS = """
lxc storage create theirs dir
lxc network create theirs0 ipv4.address=192.168.77.1/24 ipv6.address=none
lxc profile create theirs
lxc init --empty --storage theirs --profile theirs honeyfarm-notes
printf 'architecture: x86_64\\ncreation_date: 1\\nproperties: {os: none}\\n' >metadata.yaml
mkdir rootfs
tar cf theirs.tar metadata.yaml rootfs
lxc image import theirs.tar --alias theirs
"""

# The daemon, its DHCP server, and the container with its monitor. The daemon's socket stays behind.
KILL_EVERYTHING = """
init=$(lxc query /1.0/instances/node/state | jq .pid)
sudo kill -KILL $(lxc query /1.0 | jq .environment.server_pid) $(ps -o ppid= -p $init) $init \\
    $(sudo sed -n 's/^pid: //p' /var/lib/lxd/networks/honeyfarm0/dnsmasq.pid)
test -S /var/lib/lxd/unix.socket
"""


def as_user(script, check=True):
    # The default subnet is taken: this host is itself on the lab's bridge.
    script = f"set -e; export HONEYFARM_SUBNET=' 192.168.78.0/24 '; {script}"
    return run("lxc", "exec", HOST, "--", "runuser", "--login", "user", "--command", script, check=check)


def everything():
    return {
        kind: sorted(json.loads(as_user(f"lxc query '/1.0/{kind}?recursion=1'").stdout), key=json.dumps)
        for kind in KINDS
    }


@pytest.fixture(scope="module")
def first_run():
    delete_instances(HOST)
    run("lxc", "launch", "--profile", "honeyfarm", "honeyfarm-base", HOST)
    try:
        run("bash", "-c", f". scripts/common.sh && wait_for_network {HOST}")
        set_up = "apt-get update; apt-get install -y sudo; useradd --create-home --shell /bin/bash user"
        run("lxc", "exec", HOST, "--", "sh", "-ec", f"{set_up}; echo 'user ALL=NOPASSWD: ALL' >/etc/sudoers.d/user")
        run("lxc", "file", "push", "--recursive", "scripts", f"{HOST}/home/user/")
        output = as_user("scripts/plan.sh; scripts/prepare-host.sh; scripts/start-lxd.sh").stdout
        as_user(THEIR_THINGS)
        yield output
    finally:
        delete_instances(HOST)


@pytest.fixture
def before(first_run):
    yield everything()
    as_user("scripts/down.sh")


def test_the_plan_comes_first_and_names_what_is_then_installed(first_run):
    for target in ("up", "test"):
        assert run("make", "--no-print-directory", "--dry-run", target).stdout.startswith("scripts/plan.sh")
    (planned,) = re.findall(r"Debian packages +(.*)", first_run)
    assert "lxd" in planned.split()
    assert f"==> Installing {planned}\n" in first_run


def test_down_removes_all_of_ours_and_nothing_else(before):
    as_user("scripts/prepare-lxd.sh; scripts/prepare-lxd.sh; lxc init --empty --profile honeyfarm honeyfarm-lb-1")
    as_user("touch rootfs/ours; tar cf ours.tar metadata.yaml rootfs; lxc image import ours.tar honeyfarm.key=1")
    during = everything()
    for kind in KINDS:
        assert len(during[kind]) == len(before[kind]) + 1
    as_user("scripts/down.sh")
    assert everything() == before


def test_another_checkouts_lab_is_removed_and_this_ones_kept(before):
    as_user("scripts/prepare-lxd.sh; scripts/claim-lab.sh")
    node = "lxc init --empty --profile honeyfarm --config user.honeyfarm.farm=honeyfarm --config"
    as_user(f'{node} "user.honeyfarm.ssh_key=$(cat .state/lab/id_ed25519.pub)" honeyfarm-lb-1')
    as_user(f'{node} "user.honeyfarm.ssh_key=ssh-ed25519 AAAA" honeyfarm-nginx-7')
    as_user("scripts/claim-lab.sh")
    assert {instance["name"] for instance in everything()["instances"]} == {"honeyfarm-notes", "honeyfarm-lb-1"}


def test_an_operators_farm_outlives_the_labs_commands(before):
    as_user("scripts/prepare-lxd.sh")
    settings = "--config user.honeyfarm.farm=shop --config 'user.honeyfarm.ssh_key=ssh-ed25519 AAAA'"
    as_user(f"lxc init --empty --profile honeyfarm {settings} shop-lb-1")
    try:
        theirs = everything()
        as_user("scripts/claim-lab.sh")
        assert "the farm shop" in refusal(as_user("scripts/down.sh", check=False))
        assert everything() == theirs
    finally:
        as_user("lxc delete shop-lb-1")


def test_their_profile_with_our_name_is_refused_and_kept(before):
    as_user("lxc profile create honeyfarm")
    try:
        theirs = everything()
        assert "which honeyfarm did not make" in refusal(as_user("scripts/prepare-lxd.sh", check=False))
        as_user("scripts/down.sh")
        assert everything() == theirs
    finally:
        as_user("lxc profile delete honeyfarm")


@pytest.mark.parametrize(
    ("subnet", "cause"),
    [("192.168.77.0/24", "overlaps a route"), ("10.1.0.0/16", "private /24"), ("192.0.2.0/24", "private /24")],
)
def test_unusable_subnet_is_refused_before_any_change(before, subnet, cause):
    assert cause in refusal(as_user(f"HONEYFARM_SUBNET={subnet} scripts/prepare-lxd.sh", check=False))
    assert everything() == before


def test_lab_comes_back_without_systemd_after_its_processes_are_killed(before, tmp_path):
    run("lxc", "image", "export", "honeyfarm-base", tmp_path)
    rootfs, metadata = sorted(tmp_path.iterdir(), key=lambda path: path.name.startswith("meta-"))
    run("lxc", "file", "push", "--mode=0644", metadata, rootfs, f"{HOST}/var/tmp/")
    rootfs.unlink()
    as_user("sudo systemctl stop lxd.socket lxd.service; sudo mv /run/systemd/system /run/systemd/hidden")
    try:
        as_user("scripts/start-lxd.sh; scripts/prepare-lxd.sh")
        as_user(f"lxc image import /var/tmp/{metadata.name} /var/tmp/{rootfs.name} --alias base honeyfarm.key=1")
        as_user("lxc launch --profile honeyfarm base node; . scripts/common.sh; wait_for_network node")
        as_user(KILL_EVERYTHING)
        assert as_user("lxc query /1.0", check=False).returncode != 0
        as_user("scripts/start-lxd.sh; scripts/prepare-lxd.sh")
        as_user("lxc start node; . scripts/common.sh; wait_for_network node")
        as_user("scripts/down.sh")
        assert everything() == before
    finally:
        as_user("sudo mv /run/systemd/hidden /run/systemd/system")


DOCKER = "-P FORWARD DROP\n-N DOCKER\n-N DOCKER-USER\n-A FORWARD -j DOCKER-USER\n-A FORWARD -i docker0 -j ACCEPT\n"


def test_dockers_rules_are_named_with_their_cure():
    message = refusal(run("scripts/check-forwarding.sh", "10.187.0.0/24", stdin=DOCKER, check=False))
    assert "iptables -I DOCKER-USER -i honeyfarm0 -j ACCEPT" in message


@pytest.mark.parametrize(
    "rules",
    [
        "",
        DOCKER.replace("DROP", "ACCEPT"),
        DOCKER + "-A DOCKER-USER -i honeyfarm0 -j ACCEPT\n",
        DOCKER + "-A DOCKER-USER -s 10.187.0.0/24 -j ACCEPT\n",
    ],
)
def test_open_forwarding_passes(rules):
    assert run("scripts/check-forwarding.sh", "10.187.0.0/24", stdin=rules, check=False).returncode == 0
