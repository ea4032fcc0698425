from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from ansible_collections.honeyfarm.deploy.plugins.module_utils import sandboxing
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import acme, arming, rollouts, vex
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils.values import Invalid
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given, settings
from hypothesis import strategies as st

DIRECTORY = "https://acme.test/dir"


@settings(derandomize=True)
@given(st.integers(0, 30), st.integers(0, 30), st.sampled_from([1, "3", " 25 % ", "100%", 99]))
def test_turns_start_with_canaries_and_never_empty_a_pool(nginx, apache, size):
    groups = {"nginx": [f"n{i}" for i in range(nginx)], "apache": [f"a{i}" for i in range(apache)]}
    hosts = groups["nginx"] + groups["apache"]
    turns = rollouts.turns(hosts, groups | {"webservers": hosts}, size)
    assert sorted(host for turn in turns for host in turn) == sorted(hosts)
    assert turns[:1] in ([], [groups["nginx"][:1] + groups["apache"][:1]])
    for pool in groups.values():
        assert len(pool) < 2 or all(set(pool) - set(turn) for turn in turns)


def test_decoy_hosts_are_back_before_a_web_node_is_verified():
    groups = {"nginx": ["n1", "n2"], "decoy_hosts": ["d1", "d2"]}
    assert rollouts.turns(["n1", "n2", "d1", "d2"], groups, 1) == [["d1"], ["d2"], ["n1"], ["n2"]]


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"batch_size": 0}, "rollout_batch_size"),
        ({"batch_size": "150%"}, "rollout_batch_size"),
        ({"drain_tasks": "drain.yml"}, "absolute path"),
        ({"drain_tasks": __file__}, "Set both"),
        ({"check_url": "a b"}, "rollout_check_url"),
    ],
)
def test_bad_rollout_settings_are_named(wrong, named):
    good = {"batch_size": 1, "drain_timeout": "5m", "drain_tasks": "", "return_tasks": "", "check_url": "HTTP://A.b"}
    assert rollouts.settings(good)["check_host"] == "a.b"
    with pytest.raises(Invalid, match=named):
        rollouts.settings(good | wrong)


@pytest.mark.parametrize(
    ("unit", "faults"),
    [
        ({"RestrictNamespaces": "no", "SystemCallFilter": "~", "RestrictAddressFamilies": "~"}, []),
        ({"RestrictNamespaces": "yes"}, ["RestrictNamespaces"]),
        ({"RestrictNamespaces": "user net"}, ["RestrictNamespaces"]),
        ({"SystemCallFilter": "~setns:EPERM"}, ["SystemCallFilter"]),
        ({"SystemCallFilter": "read write"}, ["SystemCallFilter"]),
        ({"RestrictAddressFamilies": "AF_INET AF_INET6"}, ["RestrictAddressFamilies"]),
        ({"ProtectSystem": "strict", "ReadWritePaths": "/var/log -/run"}, []),
        ({"TemporaryFileSystem": "/run:ro", "InaccessiblePaths": "/root"}, ["TemporaryFileSystem"]),
    ],
)
def test_sandboxes_that_stop_diversions(unit, faults):
    assert [setting for setting, _ in sandboxing.unit_faults(unit)] == faults


def test_only_an_enforced_apparmor_profile_blocks():
    labels = ["unconfined\n", "/usr/sbin/nginx (complain)\n", "/usr/sbin/nginx (enforce)\n"]
    assert list(map(sandboxing.apparmor_profile, labels)) == ["", "", "/usr/sbin/nginx"]


@pytest.mark.parametrize(
    ("days_left", "names", "directory", "due"),
    [
        (31, "a.test", DIRECTORY, False),
        (29, "a.test", DIRECTORY, True),
        (80, "a.test, b.test", DIRECTORY, True),
        (80, "a.test", "https://other.test/dir", True),
    ],
)
def test_when_a_certificate_is_ordered_again(tmp_path, days_left, names, directory, due):
    (item,) = acme.orders([{"path": "/a.pem", "names": "a.test"}], str(tmp_path), DIRECTORY, "yes")
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name([])
    end = datetime.now(UTC) + timedelta(days=days_left)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, end.replace(tzinfo=None) - timedelta(days=90))
        .not_valid_after(end)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("a.test")]), critical=True)
        .sign(key, hashes.SHA256())
    )
    (tmp_path / "acme").mkdir()
    Path(item["chain"]).write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    Path(item["chain"] + ".directory").write_text(DIRECTORY)
    assert bool(acme.orders([{"path": "/a.pem", "names": names}], str(tmp_path), directory, True)) == due


def test_nothing_is_ordered_without_the_terms(tmp_path):
    with pytest.raises(Invalid, match="acme_terms_agreed"):
        acme.orders([{"path": "/a.pem", "names": "a.test"}], str(tmp_path), DIRECTORY, False)


def test_left_out_cve_is_found_in_each_server_and_cannot_be_armed():
    assert arming.left_out(" cve-2014-6271 ") == {"apache2": ["CVE-2014-6271"], "lighttpd": ["CVE-2014-6271"]}
    node = {"server": "apache", "modules": [], "patched": True, "config_error": "", "left_out": ["CVE-2014-6271"]}
    arming.armable(node, [], False, ["CVE-2021-41773"])
    with pytest.raises(Invalid, match="built without CVE-2014-6271"):
        arming.armable(node, [], False, ["CVE-2014-6271"])


def test_vex_covers_what_is_armed_and_not_what_is_observed():
    story = {"package": "nginx", "version": "1+a", "rules": [{"cve": "CVE-1"}, {"cve": "CVE-2", "observe": True}]}
    (statement,) = vex.document({"a": story, "b": story}, "us", "2027-01-01T00:00:00Z")["statements"]
    assert statement["products"] == [{"@id": "pkg:deb/debian/nginx@1%2Ba?arch=amd64&distro=debian-13"}]
    assert statement["vulnerability"] == {"name": "CVE-1"} and statement["status_notes"].endswith("a, b.")
