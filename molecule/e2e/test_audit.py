"""The taint audit, run as an operator runs it, on a scratch host. The farm takes no part."""

import json
import os
import secrets
from pathlib import Path

import pytest
from lab_tools import CHECKOUT, delete_instances, refusal, run
from waiting import count

pytestmark = pytest.mark.no_lab

HOST = "honeyfarm-test-audit"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "honeyfarm/audit"
FIXTURES = CHECKOUT / "molecule/e2e/audit"
SERVERS = ["nginx", "apache", "lighttpd"]
RULES = ["unmap", "copy-back", "move-back", "blank-shared", "openssl-heap", "wipe-frees", "environment", "values"]
SECRET, TOKEN = secrets.token_hex(12), secrets.token_hex(12)

FORGETFUL = {"name": "nginx", "modules": [str(FIXTURES / "forgetful")]}
AUDITS = {
    # Its module makes only the mistakes that redaction is there to undo.
    "nginx": FORGETFUL | {"configuration": f"forgetful freed {SECRET};", "without": RULES},
    "apache": {"name": "apache"},
    "lighttpd": {"name": "lighttpd"},
    "leaky": FORGETFUL
    | {"configuration": f"forgetful static {SECRET}; forgetful pool {SECRET}; forgetful carried on;"},
    "leaky apache": {"name": "apache", "modules": [str(FIXTURES / "apache/mod_forgetful")]},
    "leaky lighttpd": {"name": "lighttpd", "modules": [str(FIXTURES / "lighttpd/mod_forgetful")]},
    "all pointers": FORGETFUL | {"pointers": "all", "patches": [str(FIXTURES / "checksum.patch")]},
}


def playbook(folder, variables, groups=("builders",)):
    host = {HOST: {"ansible_connection": "community.general.lxd", "ansible_user": "root"}}
    (folder / "hosts.json").write_text(json.dumps({group: {"hosts": host} for group in groups}))
    (folder / "vars.json").write_text(json.dumps(variables | {"taint_audit_report": str(folder / "report.json")}))
    options = ["-v", "--inventory", folder / "hosts.json", "--extra-vars", f"@{folder}/vars.json"]
    return run("ansible-playbook", *options, "playbooks/taint_audit.yml", check=False, timeout=3600)


@pytest.fixture(scope="module")
def host():
    delete_instances(HOST)
    CACHE.mkdir(parents=True, exist_ok=True)
    run("lxc", "init", "--profile", "honeyfarm", "honeyfarm-base", HOST)
    try:
        mount = [f"source={CACHE}", "path=/var/cache/honeyfarm-audit"]
        run("lxc", "config", "device", "add", HOST, "cache", "disk", *mount)
        run("lxc", "start", HOST)
        run("bash", "-c", f". scripts/common.sh && wait_for_network {HOST}")
        yield
    finally:
        delete_instances(HOST)


@pytest.fixture(scope="module")
def outcome(host, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    variables = {
        "taint_audit_servers": list(AUDITS.values()),
        "taint_audit_secrets": [SECRET],
        "taint_audit_environment": {"API_TOKEN": TOKEN},
        "taint_audit_requests": count(100, 10_000),
    }
    result = playbook(folder, variables)
    assert (folder / "report.json").exists(), result.stdout[-6000:]
    return result, (folder / "report.json").read_text()


@pytest.fixture(scope="module")
def audits(outcome):
    return dict(zip(AUDITS, json.loads(outcome[1])["audits"], strict=True))


def first_clone(trial):
    return trial["clones"][0]


def bytes_at(clone, owner, *words):
    """How many of the owner's bytes lie in places whose names have all these words."""
    rows = [row for row in clone["foreign"] if row["owner"] == owner]
    return sum(row["bytes"] for row in rows if all(word in row["place"] for word in words))


@pytest.mark.parametrize("server", SERVERS)
def test_a_clone_holds_no_foreign_byte(audits, server):
    clones = audits[server]["redacted"]["clones"]
    assert audits[server]["problems"] == []
    assert {clone["protocol"] for clone in clones} == {"http", "tls", "h2"}
    for clone in clones:
        assert (clone["foreign_bytes"], clone["strings"]) == (0, [])
        assert clone["attacker_bytes"] > 0


@pytest.mark.parametrize("server", SERVERS)
def test_with_redaction_off_every_planted_secret_is_found(audits, server):
    trial = audits[server]["unredacted"]
    found = {row["secret"]: row["labelled"] for row in first_clone(trial)["strings"]}
    clients = {
        f"the {part} of {who} {protocol} clients"
        for part in ("header", "body")
        for who in ("past", "connected")
        for protocol in ("http", "tls", "h2")
    }
    assert clients < set(trial["planted"])
    assert [name for name in trial["planted"] if not found.get(name)] == []
    # Only OpenSSL handles this one, so it has no label, and the string search must see it.
    assert found["the private key"] is False
    assert all(clone["foreign_bytes"] > 0 for clone in trial["clones"])


@pytest.mark.parametrize(
    ("rule", "owner", "place"),
    [
        ("unmap", "other clients", "allocated by"),
        ("copy-back", "other clients", "the variable clients_query"),
        ("move-back", "other clients", "ngx_http_log_module.c"),
        ("blank-shared", "other clients", "ngx_shmem.c"),
        ("wipe-frees", "operator", "use_scratch (forgetful.c"),
        ("environment", "operator", "ngx_setproctitle.c"),
        ("values", "operator", "ngx_conf_read_token"),
    ],
)
def test_the_loss_of_a_wiping_rule_is_caught_with_its_place(audits, rule, owner, place):
    assert bytes_at(first_clone(audits["nginx"]["without"][rule]), owner, place) > 0


def test_the_string_search_catches_openssls_heap(audits):
    clone = first_clone(audits["nginx"]["without"]["openssl-heap"])
    assert "the private key" in [row["secret"] for row in clone["strings"]]


def test_an_operators_transformed_secret_is_caught_where_the_string_search_misses_it(audits):
    clone = first_clone(audits["leaky"]["redacted"])
    assert bytes_at(clone, "operator", "the variable operators_secret") == len(SECRET)
    assert bytes_at(clone, "operator", "allocated by configure (forgetful.c:") == len(SECRET)
    assert clone["strings"] == []


@pytest.mark.parametrize("server", ["apache", "lighttpd"])
def test_a_module_that_encodes_a_secret_is_caught(audits, server):
    clone = first_clone(audits[f"leaky {server}"]["redacted"])
    assert bytes_at(clone, "operator", "the variable encoded_token of mod_forgetful.so") == 32
    assert clone["strings"] == []


def test_a_clients_transformed_secret_is_caught_where_the_string_search_misses_it(audits):
    clone = first_clone(audits["nginx"]["without"]["copy-back"])
    assert bytes_at(clone, "other clients", "the variable clients_query") == 32
    assert clone["strings"] == []


def test_a_clients_secret_that_is_carried_past_the_rewind_is_caught(audits):
    assert bytes_at(first_clone(audits["leaky"]["redacted"]), "other clients", "snapshot.c") >= 32


def test_a_pointers_label_crosses_at_annotated_fields_alone(audits):
    clone = first_clone(audits["nginx"]["unredacted"])
    assert bytes_at(clone, "other clients", "the variable annotated_number") == 8
    assert bytes_at(clone, "other clients", "the variable other_number") == 0


def test_labels_that_cross_all_pointers_over_taint(audits):
    annotated, everywhere = (first_clone(audits[name]["unredacted"]) for name in ("nginx", "all pointers"))
    assert everywhere["foreign_bytes"] > 1.1 * annotated["foreign_bytes"]
    # The attacker's own request now looks like someone else's.
    assert bytes_at(first_clone(audits["all pointers"]["redacted"]), "other clients", "snapshot.c") > 0


def test_an_operators_patch_is_audited(audits):
    # Its leading zeros are padding, which has no label.
    assert 0 < bytes_at(first_clone(audits["all pointers"]["redacted"]), "operator", "checksum") <= 8


def test_a_leak_fails_the_playbook_which_names_its_place_and_no_secret(outcome):
    result, report = outcome
    assert "24 foreign bytes (operator): the variable operators_secret" in refusal(result)
    for secret in (SECRET, TOKEN):
        assert secret not in result.stdout + report


@pytest.mark.parametrize(
    ("variables", "groups", "message"),
    [
        ({}, ["builders", "webservers"], "is part of a farm"),
        ({"taint_audit_secrets": ["short"]}, ["builders"], "fewer than 8 characters"),
        ({"taint_audit_servers": [{"name": "nginx", "patches": ["no.patch"]}]}, ["builders"], "controller: no.patch"),
    ],
)
def test_bad_input_is_refused_before_any_change(host, tmp_path, variables, groups, message):
    output = refusal(playbook(tmp_path, variables, groups))
    assert message in output
    assert "changed=0" in output
