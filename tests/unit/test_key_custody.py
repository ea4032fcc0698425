"""Handles, the plan for a node's files, the store's claims, and key custody's settings."""

import random

import pytest
from ansible_collections.honeyfarm.deploy.plugins.module_utils import key_handles, key_storage
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import custody
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa

CHAIN = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
GIVEN = {"mode": "host", "ssh": "no", "users": "www-data, web", "port": " 7445", "state_dir": "/s"}
GIVEN |= {"haproxy_mode": "passthrough", "key_host": True, "has_certificates": False}
GROUPS = {"webservers": ["web"], "loadbalancers": ["lb"], "key_hosts": ["keys"]}


def pem(key=None, form=forms.PrivateFormat.PKCS8, encryption=None):
    key = key or ec.generate_private_key(ec.SECP256R1())
    return CHAIN + key.private_bytes(forms.Encoding.PEM, form, encryption or forms.NoEncryption()).decode()


def settings(host="web", groups=GROUPS, **given):
    return custody.settings(GIVEN | given, host, groups, {"keys": {"honeyfarm_address": "FD00::1"}})


def test_every_spelling_of_a_key_has_one_handle_and_comes_back():
    for key in [
        rsa.generate_private_key(65537, 2048),
        ec.generate_private_key(ec.SECP384R1()),
        ed25519.Ed25519PrivateKey.generate(),
    ]:
        text, stored = key_handles.split(pem(key), "socket")
        assert "PRIVATE" not in text and text.endswith(CHAIN)
        assert key_handles.join(text, stored) == pem(key) and key_handles.join(text, {}) == text
        for other in [pem(key, forms.PrivateFormat.OpenSSH), pem(key).replace("\n", "\r\n")]:
            assert key_handles.split(other, "socket")[1] == stored


def test_a_damaged_handle_is_read_or_refused_by_name():
    text, dice = key_handles.split(pem(), "socket")[0], random.Random(1)
    for _ in range(2000):
        at = dice.randrange(len(text))
        try:
            found = key_handles.handles(
                text[:at] + dice.choice(["", "=", "é", "A", "\n"]) + text[at + dice.randrange(200) :]
            )
        except key_handles.Unsuitable as problem:
            assert "handle" in str(problem)
        else:
            assert all(len(handle.id) == 64 and len(handle.token) == 32 for handle in found)


@pytest.mark.parametrize(
    "text, words",
    [
        (pem(encryption=forms.BestAvailableEncryption(b"secret")), "pass phrase"),
        (pem(ed448.Ed448PrivateKey.generate()), "not RSA, ECDSA or Ed25519"),
        (pem() + pem(), "a file of its own"),
        (pem().replace("MIG", "xxx"), "cannot be read"),
        (key_handles.split(pem(), key_handles.SOCKETS["host"])[0], "Bring its key host back"),
    ],
    ids=range(5),
)
def test_a_key_that_cannot_be_held_stops_the_plan(text, words):
    with pytest.raises(Invalid, match=f"The key for /a .*{words}"):
        custody.plan([], {"/a": text}, [], [], "local")


def test_a_lost_key_host_is_made_good_from_the_inventory():
    real = pem()
    held, stored = key_handles.split(real, key_handles.SOCKETS["host"])
    for fetched, spare in [([{}, stored], []), ([], [{"pem": ""}, {"pem": pem()}, {"pem": real}])]:
        assert custody.plan([], {"/a": held}, fetched, spare, "off")["files"] == {"/a": real}
        assert custody.plan([], {"/a": held}, fetched, spare, "local")["stored"] == stored
    assert custody.plan([], {"/a": held}, [], [], "host") == {
        "files": {"/a": held},
        "ids": {"/a": [*stored][0]},
        "stored": {},
    }


def test_the_store_keeps_what_any_owner_may_still_use(tmp_path, monkeypatch):
    monkeypatch.setattr(key_storage, "STORE", tmp_path)
    monkeypatch.setattr(key_storage, "_CLAIMS", tmp_path / "claims.json")
    monkeypatch.setattr(key_storage.subprocess, "run", lambda *_, **__: None)

    def claim(owner, *keys, check_mode=False):
        changed = key_storage.claim(owner, {"/a": key for key in keys}, {key: key for key in keys}, check_mode)  # noqa: B035
        return changed, "".join(sorted(path.stem for path in tmp_path.glob("*.pem")))

    assert claim("one", "a", check_mode=True) == (True, "")
    assert [claim("one", "a"), claim("one", "a"), claim("two", "a")] == [(True, "a"), (False, "a"), (True, "a")]
    assert [claim("one", "b"), claim("one", "c"), claim("one", "c")] == [(True, "ab"), (True, "abc"), (False, "abc")]
    assert [claim("two"), claim("one")] == [(True, "bc"), (True, "")]


def test_a_discarded_key_is_overwritten_unless_it_has_another_name(tmp_path):
    (tmp_path / "a").write_text("secret")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    with (tmp_path / "a").open("rb") as file:
        key_storage.discard(tmp_path / "a")
        assert (tmp_path / "b").read_text() == "secret"
        key_storage.discard(tmp_path / "b")
        assert file.read() == bytes(6)


def test_each_host_gets_its_own_part():
    assert settings(mode=" Host")["hosts"] == ["keys=[fd00::1]:7445"]
    assert (settings("keys")["listen"], settings("keys")["callers"]) == ("[fd00::1]:7445", ["lb", "web"])
    assert [settings("lb")["mode"], settings("lb", haproxy_mode="Terminate")["mode"]] == ["off", "host"]
    assert settings(mode=False)["mode"] == "off"


@pytest.mark.parametrize(
    "given, words",
    [
        ({"mode": True}, "one of: off, local, host"),
        ({"groups": {"webservers": ["web"]}}, "key_hosts is empty"),
        ({"groups": GROUPS | {"key_hosts": ["web"]}}, "in key_hosts and in webservers"),
        ({"users": ["$(id)"]}, "key_custody_users"),
        ({"port": 0}, "key_custody_port"),
        ({"state_dir": ""}, "honeyfarm_state_dir"),
    ],
)
def test_bad_settings_are_refused(given, words):
    with pytest.raises(Invalid, match=words):
        settings(**given)
