"""A stock Debian host with the operator's own site, behind their own balancer. The tests are one story."""

import json
import re
import socket
from types import SimpleNamespace

import pytest
from client import Connection, request
from lab_tools import CHECKOUT, refusal, run
from load import steady_load
from machines import changed_tasks, machines
from waiting import count

pytestmark = pytest.mark.no_lab

SECRET = "the-operators-own-secret"
SITE = """
cat >/etc/nginx/sites-enabled/default <<'SITE'
server {
    listen 80 proxy_protocol;
    set_real_ip_from 10.0.0.0/8;
    set_real_ip_from 192.168.0.0/16;
    real_ip_header proxy_protocol;
    root /srv/site;
    more_set_headers 'X-Node: $hostname';
}
SITE
mkdir /srv/site; echo 'their site' >/srv/site/index.html; truncate --size 32M /srv/site/large
systemctl restart nginx
"""
BALANCER = """
cat >>/etc/haproxy/haproxy.cfg <<'CONFIG'
listen site
    mode tcp
    option tcplog
    bind :8000
    server one {}:80 send-proxy
    server two {}:80 send-proxy
CONFIG
systemctl restart haproxy
"""
FIREWALL = "nft add table inet theirs; nft add chain inet theirs input '{ type filter hook input priority 0; }'"
SNAPSHOT = """
find /etc/nginx /srv -type f -exec sha256sum {} + | sort; find /etc/nginx /srv -printf '%p %m %u %l\\n' | sort
nft list ruleset
"""
PACKAGES = "dpkg-query --show --showformat '${Package} ${Version} ${db:Status-Status}\\n'"
CVE = "CVE-2013-2028"
ATTACK = request("/", "Transfer-Encoding: chunked") + b"ffffffffffffff00\r\n"


def hook(balancer, state):
    tell = f"echo 'set server site/one state {state}' | socat - /run/haproxy/admin.sock; echo {state} >>/root/hooks"
    return [{"name": "Tell the balancer", "ansible.builtin.shell": tell, "delegate_to": balancer.name}]


@pytest.fixture(scope="module")
def their(tmp_path_factory):
    folder = tmp_path_factory.mktemp("their")
    with machines("theirs", "honeyfarm-base", 2) as (host, other):
        host.install("sudo", "nftables", "nginx", "libnginx-mod-http-headers-more-filter")
        other.install("haproxy", "socat", "nginx", "libnginx-mod-http-headers-more-filter")
        host.sh(SITE + FIREWALL)
        other.sh(SITE + BALANCER.format(host.address, other.address))
        for name, state in {"drain": "drain", "return": "ready"}.items():
            (folder / f"{name}.json").write_text(json.dumps(hook(other, state)))
        variables = {
            "honeyfarm_state_dir": str(folder),
            "honeyfarm_build_dir": str(CHECKOUT / "build"),
            "honeypatch_cves": [CVE],
            "redaction_secrets": [SECRET],
            "decoy_pool_size": 2,
            "agent_limits": {"local_wait": "10s"},
            "rollout_drain_tasks": str(folder / "drain.json"),
            "rollout_return_tasks": str(folder / "return.json"),
        }
        groups = {
            "all": {"vars": variables, "hosts": {other.name: other.over_lxd()}},
            "webservers": {"children": {"nginx": {"hosts": {host.name: host.over_ssh(folder)}}}},
        }
        (folder / "hosts.json").write_text(json.dumps(groups))

        def play(name, *options, check=True, strategy="honeyfarm.deploy.quick"):
            command = ["ansible-playbook", "-i", folder / "hosts.json", f"playbooks/{name}", *options]
            result = run("env", f"ANSIBLE_STRATEGY={strategy}", *command, check=check, timeout=900)
            assert SECRET not in result.stdout
            return result

        def load():
            return steady_load(other.address, 8000, download="/large")

        before = {"site": host.sh(SNAPSHOT), "packages": host.sh(PACKAGES)}
        yield SimpleNamespace(host=host, balancer=other, play=play, load=load, before=before, folder=folder)


def ask_both(their, raw):
    """The balancer goes round its two nodes."""
    answers = []
    for _ in range(2):
        with Connection(socket.create_connection((their.balancer.address, 8000), 20)) as connection:
            answers.append(connection.ask(raw))
    return answers


def test_preflight_lists_every_blocker_and_changes_nothing(their):
    drop_in = "/etc/systemd/system/nginx.service.d"
    lines = ["RestrictNamespaces=yes", "ProtectSystem=strict", "SystemCallFilter=~setns"]
    sandbox = "\n".join(["[Service]", *lines])
    their.host.sh(f"mkdir {drop_in}; cat >{drop_in}/sandbox.conf; systemctl daemon-reload", stdin=sandbox)
    their.host.sh("apt-mark hold nginx; cp /var/lib/dpkg/status /root/status")
    their.host.sh(
        "sed -i '/^Package: nginx$/,/^$/s/^Maintainer: .*/Maintainer: A <a@example.com>/' /var/lib/dpkg/status"
    )
    try:
        result = their.play("preflight.yml", check=False)
    finally:
        their.host.sh("cp /root/status /var/lib/dpkg/status; apt-mark unhold nginx")
        their.host.sh(f"rm -r {drop_in}; systemctl daemon-reload")
    for cure in ("RestrictNamespaces=no", "SystemCallFilter=setns", "ReadWritePaths=/run", "unhold", "is not Debian's"):
        assert cure in refusal(result)
    assert changed_tasks(result.stdout) == set()


def test_host_is_converted_as_the_check_foretold_with_no_request_lost(their):
    foretold = their.play("site.yml", "--check", "--diff").stdout
    assert "+nginx " in foretold and "+  CVE-2013-2028" in foretold
    assert their.host.sh(f"{PACKAGES}; ls -d /etc/honeyfarm /var/lib/honeyfarm* || true") == their.before["packages"]

    with their.load():
        their.play("site.yml", "--diff", strategy=count("honeyfarm.deploy.quick", "linear"))
    assert their.balancer.sh("cat /root/hooks").split() == ["drain", "ready"]
    assert their.host.sh(SNAPSHOT) == their.before["site"]
    settings = set(their.host.sh("ls /etc/honeyfarm/conf.d/*").split()) - {"/etc/honeyfarm/conf.d/honeytokens.yml"}
    assert settings == set(re.findall(r"\+\+\+ after: (/etc/honeyfarm/conf.d/\S+)", foretold))
    ours = r"(\S+ \S+honeyfarm1\S+)"
    assert set(re.findall(rf"(?m)^\+{ours}", foretold)) == set(re.findall(ours, their.host.sh(PACKAGES)))
    assert "signed-by=" in their.host.sh("cat /etc/apt/sources.list.d/honeyfarm.list")


def test_it_diverts_and_still_loads_debians_module(their):
    assert {answer.headers["x-node"] for answer in ask_both(their, request())} == {their.host.name, their.balancer.name}
    ask_both(their, ATTACK)
    (session,) = json.loads(their.host.sh("honeyfarm sessions --json"))
    assert CVE in json.dumps(session)


def test_second_run_changes_nothing(their):
    assert changed_tasks(their.play("site.yml").stdout) == set()


def test_repository_that_was_tampered_with_is_refused(their):
    folder = their.host.sh("ls -d /var/lib/honeyfarm-packages/*/")
    their.host.sh(f"cp -p {folder}Release /root/; echo 'Label: other' >>{folder}Release")
    try:
        only_ours = "-oDir::Etc::SourceList=/etc/apt/sources.list.d/honeyfarm.list -oDir::Etc::SourceParts=-"
        assert "signature" in their.host.sh(f"apt-get update --no-list-cleanup {only_ours}", check=False).lower()
    finally:
        their.host.sh(f"cp -p /root/Release {folder}")


@pytest.mark.acceptance
def test_audit_reports_drift_and_an_old_decoy_system_which_an_upgrade_renews(their):
    status = "/var/lib/honeyfarm-decoy/base/var/lib/dpkg/status"
    their.host.sh(f"sed -i '/^Package: curl$/,/^$/s/^Version: .*/Version: 1.0-1/' {status}")
    message = refusal(their.play("audit.yml", "-e", "honeypatch_cves=CVE-2017-7529", check=False))
    assert f"{CVE} is armed here and off in the inventory" in message and "system is behind in 1 " in message
    (statement,) = json.loads((their.folder / "openvex.json").read_text())["statements"]
    assert (statement["vulnerability"]["name"], statement["status"]) == (CVE, "fixed")

    their.play("upgrade.yml")
    assert f"armed: {CVE}" in their.play("audit.yml").stdout


def test_host_is_converted_back_with_its_site_and_the_evidence(their):
    with their.load():
        their.play("uninstall.yml")
    assert their.host.sh(SNAPSHOT) == their.before["site"]

    def names(listing):
        return {line.split()[0] for line in listing.splitlines() if line.endswith(" installed")}

    assert "honeyfarm" not in their.host.sh(PACKAGES)
    assert names(their.host.sh(PACKAGES)) == names(their.before["packages"])
    left = their.host.sh("find /etc /usr /var /run -iname '*honeyfarm*' -prune ! -path '/var/lib/apt/*' | sort").split()
    assert left == ["/var/lib/honeyfarm", "/var/log/honeyfarm"]
    assert CVE in their.host.sh("cat /var/log/honeyfarm/events.jsonl /var/lib/honeyfarm/sessions/*/session.json")
    assert [answer.status for answer in ask_both(their, ATTACK)] == [400, 400]
