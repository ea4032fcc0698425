"""An operator's patch folder, as `honeyfarm patch new` wrote it, from the build to verify.yml."""

import json
import shutil
import socket
from types import SimpleNamespace

import pytest
from client import Connection, request
from lab_tools import CHECKOUT, refusal, run
from machines import machines
from waiting import until

pytestmark = pytest.mark.no_lab

SHORT_DESTINATION, WINDOW_OVERFLOW = "CVE-2026-27654", "CVE-2026-123007"
LEFT_OUT = "CVE-2017-7529"
CLIENT = "192.0.2.7"
SITE = {
    "root": "/var/www/html",
    "snippets": {"nginx": "http2 on; location /files/ { alias /var/www/html/; dav_methods COPY; }"},
}
PREFACE, NO_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", bytes.fromhex("000000 04 00 00000000")
LARGEST_WINDOW_UPDATE = bytes.fromhex("000004 08 00 00000000 7fffffff")
FLOW_CONTROL_GOAWAY = bytes.fromhex("000008 07 00 00000000 00000000 00000003")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The build is kept by the hash of its inputs, so nginx is compiled only after they change."""
    folder = tmp_path_factory.mktemp("own")
    variables = {
        "honeypatch_extra_dirs": [str(CHECKOUT / "molecule/e2e/own_patches")],
        "package_build_leave_out": LEFT_OUT.lower(),
        "honeyfarm_build_dir": str(folder / "build"),
        "honeyfarm_state_dir": str(folder),
    }
    run("scripts/build-packages.sh", "-e", json.dumps(variables), timeout=1500)
    with machines("own-patch", "honeyfarm", 1) as (node,):
        balancer = node.sh("ip -4 route show default").split()[2]
        variables |= {
            "honeypatch_cves": [SHORT_DESTINATION, WINDOW_OVERFLOW],
            "webserver_sites": [SITE],
            "webserver_balancers": [balancer],
            "decoy_pool_size": 2,
            "agent_limits": {"local_wait": "10s"},
        }
        groups = {"all": {"vars": variables}, "webservers": {"children": {"nginx": {"hosts": {}}}}}
        groups["webservers"]["children"]["nginx"]["hosts"][node.name] = node.over_lxd()
        (folder / "hosts.json").write_text(json.dumps(groups))

        def play(name, *options, check=True):
            command = ["ansible-playbook", "-i", folder / "hosts.json", f"playbooks/{name}", *options]
            return run(*command, check=check, timeout=900).stdout

        play("site.yml")
        until(lambda: json.loads(node.sh("honeyfarm status --json"))["pool"]["idle"], "a decoy", timeout=60)
        yield SimpleNamespace(node=node, play=play)


def connect(own):
    connection = Connection(socket.create_connection((own.node.address, 80), 20))
    connection.send(f"PROXY TCP4 {CLIENT} {own.node.address} 40000 80\r\n".encode())
    return connection


def event_of(own, cve):
    def logged():
        lines = own.node.sh(f"grep -s {cve} /var/log/honeyfarm/events.jsonl || true").splitlines()
        return [event for event in map(json.loads, lines) if event["event"]["action"] in ("diverted", "refused")]

    (event,) = until(logged, "the event")
    assert event["source"]["ip"] == CLIENT
    return event["event"]


def test_what_the_fix_refuses_is_diverted_and_nothing_else(own):
    with connect(own) as connection:
        assert connection.ask(request("/files/none", "Destination: /files/other", method="COPY")).status == 404
    with connect(own) as connection:
        assert connection.ask(request("/files/a", "Destination: /a", method="COPY")).status is None
    assert event_of(own, SHORT_DESTINATION)["action"] == "diverted"


def test_a_refused_connection_gets_the_vendors_answer_and_leaves_an_event(own):
    with connect(own) as connection:
        connection.send(PREFACE + NO_SETTINGS + LARGEST_WINDOW_UPDATE)
        assert connection.rest().endswith(FLOW_CONTROL_GOAWAY)
    assert event_of(own, WINDOW_OVERFLOW)["reason"] == "no-request"


def test_verify_yml_finds_no_secret_in_its_clone(own):
    assert f"{SHORT_DESTINATION} (short destination, HTTP): diverted, and none of" in own.play("verify.yml")


def test_a_cve_that_was_left_out_of_the_build_cannot_be_armed(own):
    output = own.play("honeypatch.yml", "-e", f"honeypatch_cves={LEFT_OUT}", check=False)
    assert f"nginx was built without {LEFT_OUT}" in output
    assert own.node.sh(f"grep -c {LEFT_OUT} /etc/honeyfarm/conf.d/honeypatch.yml || true") == "0"


@pytest.mark.acceptance
def test_a_patch_that_no_longer_fits_is_named(tmp_path):
    patches = shutil.copytree(CHECKOUT / "molecule/e2e/own_patches", tmp_path / "patches")
    patch = patches / f"nginx/cves/{SHORT_DESTINATION}.patch"
    header, hunks = patch.read_text().split("\n@@", 1)
    patch.write_text(header + "\n@@" + hunks.replace("\n ", "\n changed ", 1))
    variables = {"honeypatch_extra_dirs": [str(patches)], "honeyfarm_build_dir": str(tmp_path / "build")}
    result = run("scripts/build-packages.sh", "-e", json.dumps(variables), check=False, timeout=1500)
    assert f"add {SHORT_DESTINATION} to package_build_leave_out" in refusal(result)
