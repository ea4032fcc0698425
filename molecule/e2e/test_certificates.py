"""Mutual TLS between web nodes and decoy hosts."""

import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from catalogue import shellshock
from certificates import AUTHORITY, PKI, installed, issue
from client import fresh_source
from cryptography import x509
from farm import apply_role
from waiting import until

# A call that a decoy host answers at once, and the kind of its answer.
WATCH, BEAT = bytes([1, 0, 0, 0, 0]), bytes([5])


def port_of(host):
    return int(host.honeyfarm("status")["listen"].rpartition(":")[2])


def call(host, credentials, folder):
    """Return the decoy host's certificate, if it answers a caller with these credentials."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(AUTHORITY / "ca.crt")
    context.set_alpn_protocols(["honeyfarm/1"])
    if credentials:
        (folder / "caller.pem").write_bytes(b"".join(credentials))
        context.load_cert_chain(folder / "caller.pem")
    sock = socket.create_connection((host.address, port_of(host)), 20)
    with context.wrap_socket(sock, server_hostname="decoy-host.honeyfarm.invalid") as link:
        link.sendall(WATCH)
        if link.recv(1) != BEAT:
            raise ConnectionResetError
        return x509.load_der_x509_certificate(link.getpeercert(binary_form=True))


def test_decoy_host_answers_web_nodes_and_nobody_else(farm, tmp_path):
    host = farm.decoy_host
    assert call(host, issue("a-web-node", "web-node"), tmp_path).subject.rfc4514_string() == f"CN={host.name}"
    its_own = [host.run_bytes("cat", f"{PKI}/node.{ending}") for ending in ("crt", "key")]
    for credentials in (None, issue("a", "web-node", forged=True), issue("a", "web-node", days=-1), its_own):
        with pytest.raises((ssl.SSLError, ConnectionError)):
            call(host, credentials, tmp_path)


def test_decoy_host_has_no_other_credential_and_nobody_to_call(farm):
    host = farm.decoy_host
    assert sorted(host.host.file(PKI).listdir()) == ["ca.crt", "node.crt", "node.key"]
    keys = host.call("grep -rlsE '^-+BEGIN .*PRIVATE KEY' /etc /root /var/lib/honeyfarm/sessions").stdout.decode()
    own = ("/etc/ssh/ssh_host_", f"{PKI}/node.key")
    assert [path for path in keys.split() if not path.startswith(own)] == []
    for node in farm.web_nodes:
        listening = [line.split()[3] for line in node.run("ss -Hltnp").splitlines() if '"honeyfarm"' in line]
        assert listening == [f"{node.address}:7444"], "a web node answers only the monitor"


@pytest.mark.parametrize("server", ["lighttpd"])
@pytest.mark.parametrize("flaw", ["forged", "expired", "another name", "a web node's"])
def test_web_node_sends_nothing_to_an_impostor(farm, node, source, flaw, keep):
    host = farm.decoy_host
    credentials = {
        "forged": issue(host.name, "decoy-host", forged=True),
        "expired": issue(host.name, "decoy-host", days=-1),
        "another name": issue("another-host", "decoy-host"),
        "a web node's": issue(host.name, "web-node"),
    }[flaw]
    with installed(host, *credentials):
        # Connections whose handshake is done would still serve.
        with node.settings(decoy_hosts=[]):
            pass
        assert farm.ask(node.server, source, shellshock("id")).text.startswith("status: ok")
        (status,) = node.honeyfarm("status")["decoy_hosts"]
    assert not status["up"] and "certificate" in status["error"]
    assert farm.attacks(node.server, source)[0]["event"]["reason"] == "decoy-host-unreachable"
    assert host.events(source) == []
    node.await_decoy_hosts()


@pytest.mark.parametrize("server", ["lighttpd"])
def test_certificates_near_their_end_are_renewed_while_sessions_go_on(farm, node, source, keep, tmp_path):
    host, soon = farm.decoy_host, datetime.now(UTC) + timedelta(days=30)
    keep(installed(node, *issue(node.name, "web-node", days=2)))
    keep(installed(host, *issue(host.name, "decoy-host", days=2)))
    caller = issue("a-web-node", "web-node")
    assert call(host, caller, tmp_path).not_valid_after_utc < soon
    farm.shell(node.server, source, "echo kept >/tmp/note")
    key = node.run("cat", f"{PKI}/node.key")

    apply_role("pki", [node, host])

    assert call(host, caller, tmp_path).not_valid_after_utc > soon
    until(lambda: datetime.fromisoformat(node.honeyfarm("status")["certificate_end"]) > soon, "the new certificate")
    assert node.run("cat", f"{PKI}/node.key") == key
    with node.settings(decoy_hosts=[]):
        pass
    node.await_decoy_hosts()
    assert farm.shell(node.server, source, "cat /tmp/note") == "kept\n"
    assert "uid=33" in farm.shell(node.server, fresh_source(), "id")
