"""Changes to a serving pool, under a load of which no request may fail."""

import contextlib
import hashlib
import os
import re
import shutil
import signal
import ssl
import subprocess

import pytest
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import self_signed
from catalogue import SERVERS, USUAL_CVES, usual_probe
from client import fresh_source
from farm import PORTS, pattern, playbook
from lab_tools import CHECKOUT, ENVIRONMENT, refusal, run
from load import steady_load
from waiting import count, until

LIBRARY = "dpkg-query --show --showformat '${Version}' libhoneyfarm0"
RECORD = "/var/lib/honeyfarm-rollout.json"
pytestmark = pytest.mark.parametrize("server", count(["lighttpd"], SERVERS))


@pytest.fixture
def pool(farm, server):
    """The server's nodes, with users on them."""
    nodes = farm.groups[server]
    with contextlib.ExitStack() as undo:
        for node in nodes:
            undo.callback(node.run, "rm /var/www/html/large")
            node.run("truncate --size 32M /var/www/html/large")
        with steady_load("127.0.0.1", PORTS[server][1], download="/large", tls=True):
            yield nodes
    for node in nodes:
        node.await_pool()
        node.await_decoy_hosts()


def diverts(farm, node):
    probe = usual_probe(node.server)
    with farm.only(node):
        return probe.is_decoys(farm.ask(node.server, fresh_source(), probe.request))


def in_service(farm, nodes):
    rows = [row.split(",") for row in farm.haproxy("show stat -1 4 -1").splitlines()]
    return {row[17] for row in rows if row[1] in {node.name for node in nodes}} == {"UP"}


def upgrade_command(nodes, *options):
    return ["ansible-playbook", "playbooks/upgrade.yml", "--skip-tags=debian", "--limit", pattern(nodes), *options]


def leaking_build(folder):
    """The current build, but with the library that does not redact."""
    shutil.copytree(CHECKOUT / "build/packages", folder / "packages")
    (deb,) = (folder / "packages").glob("libhoneyfarm0_*.deb")
    index, tree = folder / "packages/Packages", folder / "tree"
    run("dpkg-deb", "--raw-extract", deb, tree)
    (library,) = [path for path in tree.glob("usr/lib/*/libhoneyfarm.so.0*") if not path.is_symlink()]
    shutil.copy(CHECKOUT / "build/unredacted/libhoneyfarm.so.0", library)
    control = re.sub(r"(?m)^Version: .*", r"\g<0>.bad", (tree / "DEBIAN/control").read_text())
    (tree / "DEBIAN/control").write_text(control)
    run("dpkg-deb", "--root-owner-group", "--build", tree, deb)
    digest = hashlib.sha256(deb.read_bytes()).hexdigest()
    stanza = f"{control}Filename: ./{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n"
    index.write_text(re.sub(r"(?m)^Package: libhoneyfarm0\n(.+\n)+", lambda _: stanza, index.read_text()))
    run("packaging/publish.sh", folder, folder / "key")
    return folder


def test_arming_a_timeout_a_certificate_and_the_off_switch(farm, server, pool, tmp_path):
    def served():
        return ssl.get_server_certificate(("127.0.0.1", PORTS[server][1]), timeout=20)

    renewed = self_signed.read(tmp_path / "site.pem")
    try:
        playbook("honeypatch.yml", pool, honeypatch_cves=[USUAL_CVES[server]], decoy_timeout="7m")
        assert [node.honeyfarm("status")["armed"] for node in pool] == [[USUAL_CVES[server]]] * 2
        playbook(
            "certificates.yml", pool, lab_certificates=[{"path": "/etc/ssl/private/site.pem", "certificate": renewed}]
        )
        until(lambda: served() in renewed and served() in renewed, "the new certificate")
        playbook("off.yml", pool)
        assert not diverts(farm, pool[0])
    finally:
        playbook("off.yml", pool, honeyfarm_off=False)
        playbook("site.yml", pool)
    pool[0].await_pool()
    assert diverts(farm, pool[0])


def test_bad_build_is_rolled_back_on_the_canary_and_goes_no_further(farm, pool, tmp_path):
    canary, other = pool
    version, started = canary.run(LIBRARY), other.run("systemctl show -p ActiveEnterTimestamp", other.program)
    result = run(
        *upgrade_command(pool, "-e", f"packages_build_dir={leaking_build(tmp_path)}"), check=False, timeout=900
    )
    assert f"{canary} was rolled back: CVE-" in refusal(result)
    assert [node.run(LIBRARY) for node in pool] == [version] * 2
    assert other.run("systemctl show -p ActiveEnterTimestamp", other.program) == started
    assert in_service(farm, pool) and diverts(farm, canary)


def test_upgrade_that_is_killed_midway_completes_when_run_again(farm, pool):
    version = pool[0].run(LIBRARY)
    for node in pool:
        node.run(r"sed -i '/^Package: libhoneyfarm0$/,/^$/s/^Version: .*/&.old/' /var/lib/dpkg/status")
    options = {"cwd": CHECKOUT, "env": ENVIRONMENT, "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(upgrade_command(pool), start_new_session=True, **options) as first:
        until(lambda: pool[0].run(LIBRARY) == version, "the canary's upgrade", timeout=300)
        os.killpg(first.pid, signal.SIGKILL)
    assert not in_service(farm, pool) and pool[1].run(LIBRARY) != version

    run(*upgrade_command(pool), timeout=900)
    assert in_service(farm, pool)
    for node in pool:
        assert node.run(LIBRARY) == version and not node.host.file(RECORD).exists and diverts(farm, node)


@pytest.mark.acceptance
def test_rebooted_node_comes_back_armed_unless_it_is_off(farm, server):
    node = farm.groups[server][1]

    def reboot():
        node.disconnect()
        run("lxc", "restart", node.name)
        until(lambda: node.call("systemctl is-system-running --wait; honeyfarm status").returncode == 0, "boot", 120)
        until(lambda: in_service(farm, [node]), "the health check", 60)

    node.run("honeyfarm off")
    try:
        reboot()
        assert node.honeyfarm("status")["off"] and not diverts(farm, node)
    finally:
        node.run("honeyfarm on")
    reboot()
    node.await_pool()
    node.await_decoy_hosts()
    assert diverts(farm, node)
