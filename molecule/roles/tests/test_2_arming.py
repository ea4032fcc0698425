import json
import subprocess

import yaml
from role_farm import APACHE, LIGHTTPD, NGINX, PREFIX, SERVERS, eventually, playbook, shell

HONEYPATCH = "playbooks/honeypatch.yml"
SECRETS = {"secret-from-vault", "secret-in-file", "secret-in-environment", "secret-in-config"}
# Added to a run that must be refused, so that every host has a change to hold back.
PENDING = {"decoy_pool_size": 3, "decoy_timeout": 77}


def armed(server):
    return yaml.safe_load(shell(server.host, "cat /etc/honeyfarm/conf.d/honeypatch.yml"))["cves"]


def status(server):
    return json.loads(shell(server.host, "honeyfarm status --json"))


def secrets(server):
    return set(shell(server.host, "cat /etc/honeyfarm/secrets").removesuffix("\0").split("\0"))


def refused(path, *arguments, **variables):
    result = playbook(path, *arguments, **PENDING | variables)
    assert result.returncode != 0
    assert result.changed == 0
    return " ".join(result.stdout.split())


def test_each_node_took_its_own_cves():
    timeouts = [{cve: settings["timeout"] for cve, settings in armed(server).items()} for server in SERVERS]
    assert timeouts == [
        {"CVE-2017-7529": 300},
        {"CVE-2021-41773": 300, "CVE-2014-6271": 90},
        {"CVE-2018-19052": 300, "CVE-2014-6271": 90},
    ]


def test_agent_has_its_cves_a_warm_decoy_and_a_decoy_host(server):
    eventually(lambda: status(server)["pool"]["idle"] == 1)
    assert set(status(server)["armed"]) == set(armed(server))
    eventually(lambda: [host["up"] for host in status(server)["decoy_hosts"]] == [True])


def test_secrets_of_every_kind_are_resolved_for_root_alone(server):
    assert secrets(server) == SECRETS
    assert shell(server.host, "stat -c %U:%a /etc/honeyfarm/secrets /etc/ssl/private/site.pem") == "root:600\n" * 2


def test_unknown_id_stops_site_yml():
    output = refused("playbooks/site.yml", honeypatch_cves=["CVE-2021-41733"], haproxy_idle_timeout=77)
    assert "'CVE-2021-41733', which is not in the catalogue. Did you mean CVE-2021-41773" in output


def test_bad_timeout_stops_the_play():
    output = refused(HONEYPATCH, decoy_timeout="5 fortnights")
    assert "decoy_timeout is '5 fortnights'" in output
    assert "90s or 5m" in output


def test_one_host_that_cannot_nest_containers_stops_all(tmp_path):
    launch = ["lxc", "launch", "--quiet", "--profile", "honeyfarm", "honeyfarm-base", PREFIX + "flat"]
    unprivileged = ("security.nesting=false", "security.privileged=false", "raw.lxc=lxc.apparmor.profile=unconfined")
    subprocess.run([*launch, *(f"--config={setting}" for setting in unprivileged)], input=b"", check=True)
    host = {"ansible_connection": "community.general.lxd", "ansible_lxd_host": PREFIX + "flat"}
    (tmp_path / "flat.yml").write_text(yaml.safe_dump({"decoy_hosts": {"hosts": {"flat": host}}}))
    output = refused(HONEYPATCH, "-i", tmp_path / "flat.yml")
    assert output.count("fatal: [") == output.count("fatal: [flat]") == 1
    assert "cannot nest containers" in output
    assert "security.nesting=true" in output


def test_interpreter_and_stock_server_refuse_to_arm(tmp_path):
    (tmp_path / "stock.yml").write_text(f"nginx: {{hosts: {{stock: {{test_instance: {PREFIX}fresh}}}}}}")
    shell(APACHE.host, "a2enmod lua")
    try:
        output = refused(HONEYPATCH, "-i", tmp_path / "stock.yml")
    finally:
        shell(APACHE.host, "a2dismod lua")
    assert "apache has an interpreter inside it (mod_lua)" in output
    assert "nginx is not installed, and arming needs the honey-patched package. Run site.yml" in output


def test_short_secret_is_refused():
    output = refused(HONEYPATCH, "--limit", NGINX.host, redaction_secrets=[{"directive": "sendfile"}])
    assert "redaction_secrets[0] (directive) gives a value under 8 bytes" in output


def test_disarming_resizing_and_new_secrets_in_one_run_that_prints_none(tmp_path):
    (tmp_path / "vars.yml").write_text("redaction_secrets: [secret-of-today, {file: /etc/site-password}]")
    main_process = "systemctl show --value -p MainPID lighttpd"
    before = shell(LIGHTTPD.host, main_process)
    result = playbook(
        HONEYPATCH, "-vvv", "--diff", "-e", f"@{tmp_path}/vars.yml", honeypatch_cves=[], decoy_pool_size=2
    )
    assert result.returncode == 0
    assert not [secret for secret in SECRETS | {"secret-of-today"} if secret in result.stdout]
    assert shell(LIGHTTPD.host, main_process) != before
    for server in SERVERS:
        assert secrets(server) == {"secret-of-today", "secret-in-file"}
        assert not status(server)["armed"]
        assert status(server)["pool"]["target"] == 2
        assert "secret-of-today" not in shell(server.host, "journalctl")
