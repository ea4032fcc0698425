"""ACME against Pebble, which checks the challenges through the balancer."""

import json
import socket
import ssl
import subprocess
import urllib.request

import pytest
from role_farm import NGINX, PREFIX, SERVERS, STATE, address, eventually, playbook, shell

NAME = f"{PREFIX}front.lxd"
PATH = "/etc/ssl/private/site.pem"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@pytest.fixture
def pebble(tmp_path, monkeypatch):
    """Yield its directory and the root of what it issues."""
    api, management, pem = free_port(), free_port(), str(STATE / "site.pem")
    settings = {
        "listenAddress": f"127.0.0.1:{api}",
        "managementListenAddress": f"127.0.0.1:{management}",
        "certificate": pem,
        "privateKey": pem,
        "httpPort": 8080 + NGINX.number,
    }
    (tmp_path / "pebble.json").write_text(json.dumps({"pebble": settings}))
    for name, value in {
        "SSL_CERT_FILE": pem,
        "PEBBLE_VA_NOSLEEP": "1",
        "PEBBLE_WFE_NONCEREJECT": "0",
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, value)
    bridge = address("front").rpartition(".")[0] + ".1:53"
    with subprocess.Popen(["pebble", "-config", tmp_path / "pebble.json", "-dnsserver", bridge]) as process:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", management)) == 0)
            context = ssl.create_default_context(cafile=pem)
            with urllib.request.urlopen(f"https://localhost:{management}/roots/0", context=context) as root:
                yield f"https://localhost:{api}/dir", root.read().decode()
        finally:
            process.terminate()


def test_one_order_serves_the_whole_farm_and_is_not_repeated(pebble):
    directory, root = pebble
    settings = {
        "acme_certificates": [{"path": PATH, "names": f" {NAME.upper()} "}],
        "acme_directory": directory,
        "acme_terms_agreed": True,
        "webserver_certificates": [],
        "webserver_apache_mpm": "event",
    }
    before = shell(NGINX.host, f"cat {PATH}")
    assert playbook("molecule/roles/front.yml", **settings).returncode == 0
    assert shell(NGINX.host, f"cat {PATH}") == before
    eventually(lambda: all(server.fetch("/")[0] == 200 for server in SERVERS))

    assert playbook("playbooks/certificates.yml", **settings).returncode == 0

    def trusted(server):
        with socket.create_connection((address("front"), 8440 + server.number), timeout=20) as plain:
            try:
                return ssl.create_default_context(cadata=root).wrap_socket(plain, server_hostname=NAME).close() is None
            except ssl.SSLCertVerificationError:
                return False

    for server in SERVERS:
        eventually(lambda server=server: trusted(server))
        assert shell(server.host, "cd /var/lib/honeyfarm-acme; ls; echo proof >token") == ""
        assert server.fetch("/.well-known/acme-challenge/token", host="app.test") == (200, b"proof\n")
    assert playbook("playbooks/certificates.yml", "--limit", NGINX.host, **settings).changed == 0
