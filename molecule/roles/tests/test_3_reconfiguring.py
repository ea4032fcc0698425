import contextlib
import json
import socket

import pytest
from role_farm import APACHE, NGINX, PREFIX, SCENARIO, SERVERS, address, eventually, playbook, shell

FRONT = "molecule/roles/front.yml"


def test_rejected_configuration_replaces_nothing():
    def files():
        return [shell(s.host, f"cat /etc/{s.unit}/{s.unit}.conf; find /etc/{s.unit} ! -name '*~'") for s in SERVERS]

    before = files()
    snippets = {server.name: "no such directive" for server in SERVERS}
    result = playbook(FRONT, "--limit", "webservers", webserver_snippets=snippets, webserver_apache_mpm="event")
    assert result.stdout.count("fatal: [") == 3
    assert "failed to validate" in result.stdout
    assert files() == before


def test_enabled_sites_are_not_lost():
    shell(NGINX.host, "touch /etc/nginx/sites-enabled/blog")
    result = playbook(FRONT, "--limit", NGINX.host)
    shell(NGINX.host, "rm /etc/nginx/sites-enabled/blog")
    assert result.returncode != 0
    assert "/etc/nginx/sites-enabled/blog" in result.stdout


@pytest.fixture(scope="module")
def terminating():
    """HAProxy ends TLS and takes this machine for a CDN, and Apache goes from prefork to event."""
    variables = {"haproxy_mode": "terminate", "haproxy_forwarded_for_from": [NGINX.client_address()]}
    assert playbook(FRONT, webserver_apache_mpm="event", **variables).returncode == 0
    eventually(lambda: all(server.fetch("/")[0] == 200 for server in SERVERS))


def test_event_mpm_runs_cgi(terminating):
    assert (
        shell(APACHE.host, "grep -o 'mod_mpm_[a-z]*' /proc/$(cat /run/apache2/apache2.pid)/maps | uniq")
        == "mod_mpm_event\n"
    )
    assert b"status: ok" in APACHE.fetch("/cgi-bin/status")[1]


def test_sites_learn_the_scheme_and_the_client(terminating, server):
    assert server.json("/info.php", host="shop.test", tls=True)["https"]
    assert server.json("/api", tls=True)["x-forwarded-proto"] == "https"
    assert server.fetch("/", host="shop.test", headers={"X-Forwarded-Proto": "https"})[0] == 308
    assert server.json("/info.php")["client"] == server.client_address()
    assert server.json("/info.php", headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.9"})["client"] == "192.0.2.9"


def test_each_request_has_its_own_backend_connection(terminating, server):
    with server.connect() as connection:
        assert [server.fetch("/", over=connection.dup())[0] for _ in range(3)] == [200] * 3
        assert (
            shell(
                server.host, "sleep 0.2; ss -Hti state established sport = :80 | grep 'bytes_sent:[0-9]\\{5\\}' || true"
            )
            == ""
        )


def test_nodes_without_a_balancer_take_clients_directly(tmp_path):
    pools = {server.name: {"hosts": {server.host: {"ansible_host": PREFIX + server.host}}} for server in SERVERS}
    groups = {"webservers": {"children": pools}}
    (tmp_path / "hosts.json").write_text(json.dumps(groups))
    (tmp_path / "group_vars").symlink_to(SCENARIO / "inventory/group_vars")
    variables = {"webserver_sites": [{"root": "/var/www/html"}], "webserver_certificates": []}
    assert playbook(FRONT, inventory=tmp_path / "hosts.json", webserver_apache_mpm="event", **variables).returncode == 0
    for server in SERVERS:

        def status(path, server=server):
            with contextlib.suppress(ConnectionError):
                return server.fetch(path, over=socket.create_connection((address(server.host), 80)))[0]

        eventually(lambda: status("/info.php") == 403)
        assert status("/") == 200
