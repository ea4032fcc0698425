"""Invented data, honeytokens, and the persona as a shell in a decoy sees it."""

import base64
import re

import pytest
from catalogue import usual_probe
from client import fresh_source, request
from farm import playbook
from keys import site_pem
from waiting import until


def steal(farm, source):
    """Return a password from a decoy's .env, and the session in which it was read."""
    answer = farm.ask("lighttpd", source, usual_probe("lighttpd").request)
    (event,) = farm.diverted("lighttpd", source)
    return re.search(r"DB_PASSWORD=(\w{24})\n", answer.text)[1], event["honeyfarm"]["session"]


def uses(token):
    basic = base64.b64encode(f"admin:{token}".encode()).decode()
    form = "Content-Type: application/x-www-form-urlencoded"
    return [
        request(f"/?key={token}"),
        request("/", f"Cookie: theme=dark; session={token}"),
        request("/", f"Authorization: Basic {basic}"),
        request("/login", form, method="POST", body=f"user=admin&password={token}".encode()),
    ]


@pytest.mark.parametrize("protocol", ["http", "h2"])
def test_using_a_stolen_credential_names_the_session_it_was_stolen_in(farm, server, source, protocol):
    token, session = steal(farm, fresh_source())
    forged = token[:-1] + ("a" if token[-1] != "a" else "b")
    for raw in [*uses(forged), *uses(token)]:
        assert farm.ask(server, source, raw, protocol).status == 200

    def logged():
        events = farm.events(source, server=server)
        assert len(events) >= len(uses(token)), events
        return events

    events = until(logged, "the events")
    found = [(event["event"]["action"], event["event"]["kind"], event["honeyfarm"]["session"]) for event in events]
    assert found == [("honeytoken-used", "alert", session)] * len(uses(token))


def test_nodes_agree_on_invented_data_and_decoys_differ_in_their_tokens(farm):
    texts = []
    for node in farm.groups["lighttpd"]:
        with farm.only(node):
            texts.append(farm.ask("lighttpd", fresh_source(), usual_probe("lighttpd").request).text)
    texts.append(farm.shell("apache", fresh_source(), "cat /var/www/.env"))
    assert len(set(texts)) == len(texts)
    assert len({re.sub(r"PASSWORD=\w+", "", text) for text in texts}) == 1


def test_shell_sees_the_personas_versions_and_the_operators_files(farm, source):
    nodes = [farm.groups["apache"][0], farm.decoy_host]
    files = [{"path": "/opt/app/notes.txt", "content": "vpn: @HONEYTOKEN@\n"}]
    commands = "/usr/sbin/apache2 -v; bash --version; openssl version; dpkg-query -W apache2 bash; cat /opt/app/*"
    try:
        playbook("honeypatch.yml", nodes, honeypatch_persona="apache-2.4.9", decoy_files=files)
        farm.decoy_host.await_pool()
        with farm.only(nodes[0]):
            seen = farm.shell("apache", source, commands)
    finally:
        playbook("honeypatch.yml", nodes)
    for expected in [
        "Apache/2.4.9 (Unix)",
        "version 4.3.11(1)",
        "OpenSSL 1.0.1f",
        "apache2\t2.4.9-1",
        "bash\t4.3.11-1",
    ]:
        assert expected in seen
    assert re.search(r"vpn: \w{24}\n", seen)


@pytest.mark.parametrize(
    ("kind", "group"), [("a value of redaction_secrets", "decoy_hosts"), ("the private key in", "nginx")]
)
def test_file_with_a_real_secret_stops_the_rollout(farm, kind, group):
    node, secret = farm.groups[group][0], "real-password-4711"
    content = f"password={secret}" if "value" in kind else site_pem().decode()
    before = node.run("readlink /var/lib/honeyfarm-decoy/site")
    files = [{"path": "/var/www/backup.txt", "content": content}]
    result = playbook("honeypatch.yml", [node], check=False, decoy_files=files, redaction_secrets=[{"value": secret}])
    assert result.returncode != 0 and f"/var/www/backup.txt holds {kind}" in " ".join(result.stdout.split())
    assert secret not in result.stdout and "PRIVATE KEY-----" not in result.stdout
    assert node.run("readlink /var/lib/honeyfarm-decoy/site") == before
