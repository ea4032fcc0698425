"""The farm as converged. The files are numbered, because later ones reconfigure it."""

import contextlib
import csv
import http.client
import json
import shlex
import socket
import threading
import uuid

import pytest
from role_farm import APACHE, CHECKOUT, LIGHTTPD, NGINX, address, eventually, shell

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def test_check_mode_left_the_fresh_host_alone():
    assert shell("fresh", "ls -d /etc/honeyfarm /etc/nginx /etc/haproxy /var/www /var/lib/honeyfarm* || true") == ""


def test_pages(server):
    assert server.fetch("/") == (200, (CHECKOUT / "roles/lab_site/files/root/var/www/html/index.html").read_bytes())
    assert b"Welcome, &lt;b&gt;" in server.fetch("/login", body="user=<b>", headers=FORM)[1]
    assert b"status: ok" in server.fetch("/cgi-bin/status/more")[1]
    assert b"font-family" in server.fetch("/assets/site.css")[1]
    assert server.fetch("/absent.php")[0] == 404


@pytest.mark.parametrize("tls", [False, True])
def test_php_runs_apart_and_sees_the_client(server, tls):
    info = server.json("/info.php", tls=tls, headers={"X-Forwarded-For": "192.0.2.9", "X-Forwarded-Proto": "https"})
    assert (info["sapi"], info["user"]) == ("fpm-fcgi", "www-app")
    assert (info["client"], info["https"]) == (server.client_address(), tls)


@pytest.mark.parametrize("server", [NGINX, LIGHTTPD], ids=lambda server: server.name)
def test_http2(server):
    assert server.connect(tls=True, alpn="h2").selected_alpn_protocol() == "h2"


def test_private_files_stay_private(server):
    for path in (
        "/.git/config",
        "/.git/hook.php",
        "/.htpasswd",
        "/assets/.htpasswd",
        "/assets/upload.php",
        "/assets/upload.php/x",
        "/assets-private/key",
        "/assets../outside",
    ):
        assert b"private text" not in server.fetch(path)[1], path


def test_proxy(server):
    seen = server.json("/api/a%20b?c=d", tls=True, headers={"X-Forwarded-Proto": "gopher"})
    assert (seen["path"], seen["host"]) == ("/api/a%20b?c=d", "localhost")
    assert (seen["x-forwarded-for"], seen["x-forwarded-proto"]) == (server.client_address(), "https")
    assert server.json("/api")["path"] == "/api"
    assert server.fetch("/apiary")[0] == 404


def test_virtual_hosts(server):
    assert server.json("/x.php", host="eu.APP.test:8080")["path"] == "/x.php"
    assert b"font-family" in server.fetch("/static/site.css", host="app.test")[1]
    assert b"Example Fasteners" in server.fetch("/", host="unknown.test")[1]
    assert server.open("/a%20b?c", host="shop.test").headers["Location"] == "https://shop.test/a%20b?c"
    assert server.json("/no/such/page", host="shop.test", tls=True)["https"]


def test_websocket(server):
    with server.connect() as connection, connection.makefile("rb") as reader:
        connection.sendall(b"GET /ws HTTP/1.1\r\nHost: app.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        assert b" 101 " in reader.readline()
        http.client.parse_headers(reader)
        connection.sendall(b"ping\n")
        assert reader.readline() == b"ping\n"


def test_body_limit_is_per_site(server):
    assert server.json("/", host="app.test", body=bytes(40 << 20))["received"] == 40 << 20
    assert server.fetch("/login", body="", headers={"Content-Length": 2 << 20, "Expect": "100-continue"})[0] == 413


def test_only_a_balancer_can_name_the_client(server):
    direct = socket.create_connection((address(server.host), 80), timeout=10)
    direct.sendall(b"PROXY TCP4 192.0.2.9 192.0.2.1 1234 80\r\n")
    status, body = server.fetch("/info.php", over=direct)
    assert status == 400 or json.loads(body)["client"] == server.client_address()

    through = server.connect()
    through.sendall(b"PROXY TCP4 192.0.2.9 192.0.2.1 1234 80\r\n")
    assert server.fetch("/info.php", over=through)[0] == 400


def test_access_log_has_clients_and_no_health_checks(server):
    path = f"/?{uuid.uuid4()}"
    assert server.fetch(path, host="health.invalid")[0] == 200
    (line,) = eventually(lambda: [line for line in server.access_log().splitlines() if path in line])
    assert line.startswith(server.client_address() + " ")
    assert "HEAD / " not in server.access_log()


def from_balancer(family, target, message):
    """Return what target answers to message, asked from the balancer's host."""
    ask = f"s = socket.socket({family}); s.settimeout(15); s.connect({target!r}); s.send({message!r})"
    return shell("front", "python3 -c " + shlex.quote(f"import socket; {ask}; print(s.makefile().read())"))


def test_runtime_socket_shows_healthy_nodes(server):
    table = csv.DictReader(from_balancer(socket.AF_UNIX, "/run/haproxy/admin.sock", b"show stat\n").splitlines())
    states = {row["# pxname"]: row["status"] for row in table if row["svname"] == server.host}
    assert states == {server.name: "UP", f"{server.name}-https": "UP"}


def test_slow_clients_do_not_starve_the_health_checks_of_prefork():
    assert "mpm_prefork" in shell(APACHE.host, "apache2ctl -M")
    check = f"PROXY TCP4 {address('front')} {address(APACHE.host)} 1 80\r\n"
    check += "HEAD / HTTP/1.0\r\nHost: health.invalid\r\n\r\n"
    with contextlib.ExitStack() as held:
        for _ in range(100):
            held.enter_context(APACHE.connect()).sendall(b"GET / HTTP/1.1\r\n")
        assert " 204 " in from_balancer(socket.AF_INET, (address(APACHE.host), 80), check.encode())


def test_reloads_drop_nothing(server):
    download = server.open("/assets/large")
    statuses, done = [], threading.Event()

    def load():
        while not done.is_set() and len(statuses) < 20000:
            try:
                statuses.append(server.fetch("/")[0])
            except (OSError, http.client.HTTPException) as error:
                statuses.append(repr(error))

    thread = threading.Thread(target=load)
    thread.start()
    try:
        shell(server.host, f"systemctl reload {server.unit}; sleep 0.5; systemctl reload {server.unit}; sleep 0.5")
        shell("front", "systemctl reload haproxy")
    finally:
        done.set()
        thread.join()
    assert set(statuses) == {200}
    assert len(download.read()) == 64 << 20
    assert shell(server.host, f"systemctl show --value -p NRestarts {server.unit}") == "0\n"
