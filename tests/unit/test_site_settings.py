import ipaddress
import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.honeyfarm.deploy.plugins.filter.validation import FilterModule
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import sites
from hypothesis import given, settings
from hypothesis import strategies as st

FILTERS = FilterModule().filters()
ROLES = Path(__file__).parents[2] / "roles"
NODE_DEFAULTS = yaml.safe_load((ROLES / "webserver/defaults/main.yml").read_text())
BALANCER_DEFAULTS = yaml.safe_load((ROLES / "loadbalancer/defaults/main.yml").read_text())
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def webserver(server="nginx", **changes):
    defaults = {name.removeprefix("webserver_"): value for name, value in NODE_DEFAULTS.items()}
    return FILTERS["check_webserver"](defaults | {"balancers": [], "tls_terminated": False} | changes, server)


def site(**keys):
    return {"sites": [{"root": "/srv/www"} | keys]}


def balancer(node=None, **changes):
    defaults = {name.removeprefix("haproxy_"): value for name, value in BALANCER_DEFAULTS.items()}
    hostvars = {"web": {"group_names": ["apache"], "honeyfarm_address": "192.0.2.1"} | (node or {})}
    groups = {"webservers": ["web"], "loadbalancers": ["a", "b"]}
    return FILTERS["check_balancer"](defaults | changes, groups, hostvars, NODE_DEFAULTS)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (site(root="srv"), "starts with /"),
        (site(root="/srv/../etc"), "starts with /"),
        (site(root="/"), "whole host"),
        (site(root=None), "no root"),
        (site(rot="/srv"), "unknown key 'rot'"),
        (site(names=["https://example.org"]), "no scheme"),
        (site(max_body_size="lots"), "16m"),
        (site(redirect_to_https=True), "no certificate"),
        (site(snippets={"apache2": "x"}), "unknown key 'apache2'"),
        (site(locations=[{"path": "/a"}]), "exactly one"),
        (site(locations=[{"path": "/a", "proxy": "http://b/c"}]), "http://host:port"),
        (site(locations=[{"path": "/a", "alias": "/b", "cache": "1m"}]), "only for a proxy"),
        (site(locations=[{"path": "/a", "alias": "/b"}, {"path": "/a/", "cgi": "/c"}]), "same path"),
        ({"sites": [{"root": "/a"}, {"root": "/b"}]}, "no names"),
        ({"sites": [{"root": "/a", "names": "*.a.org"}, {"root": "/b", "names": "b.a.org"}]}, "already takes b.a.org"),
        ({"sites": {"root": "/a"}}, "must be a list"),
        ({"balancers": ["0.0.0.0/0"]}, "anyone"),
        ({"balancers": ["lb.example.org"]}, "192.0.2.10"),
        ({"php_user": "www-data"}, "other than"),
        ({"apache_mpm": "worker"}, "event, prefork"),
        ({"https_port": 80}, "the same"),
    ],
)
def test_bad_web_settings(changes, cause):
    assert cause in webserver(**changes)["problem"]


def test_site_as_people_type_it():
    typed = site(root=" /srv/www/", names="Example.ORG., example.org", php="Yes", max_body_size="2 GB")
    assert webserver(**typed) == webserver(**site(names=["example.org"], php=True, max_body_size=2 << 30))


def test_alias_cannot_be_climbed_out_of():
    (location,) = webserver(**site(locations=[{"path": "/a", "alias": "/b"}]))["value"]["sites"][0]["locations"]
    assert (location["prefix"], location["alias"]) == ("/a/", "/b/")


@pytest.mark.parametrize(
    ("server", "snippet", "module"),
    [
        ("apache", "LoadModule lua_module /usr/lib/apache2/modules/mod_lua.so", "mod_lua"),
        ("lighttpd", 'server.modules += ("mod_deflate", "mod_magnet")', "mod_magnet"),
    ],
)
def test_modules_in_snippets_are_known_in_advance(server, snippet, module):
    assert module in webserver(server, snippets={server: snippet})["value"]["planned_modules"]
    assert webserver(server, snippets={server: f"# {snippet}"})["value"]["planned_modules"] == []


@seeded
@given(st.text(), st.sampled_from(["root", "fallback", "certificate"]))
def test_no_path_can_leave_its_quotes(text, key):
    result = webserver(**site(**{key: "/" + text}))
    assert result["problem"] or not re.search(r"""["'\\$;%{}\n\r#]""", result["value"]["sites"][0][key])


@seeded
@given(st.lists(st.tuples(st.ip_addresses(), st.integers(0, 20)), max_size=4), st.ip_addresses())
def test_each_address_is_a_balancer_or_an_exception(seeds, other):
    balancers = [ipaddress.ip_network(address).supernet(bits) for address, bits in seeds]
    outside = sites.complement(balancers)
    edges = [edge for network in balancers + outside for edge in (network[0], network[-1])]
    for address in [other, *edges[:40]]:
        assert any(address in network for network in balancers) != any(address in network for network in outside)
    assert all(network.prefixlen for network in outside)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mode": "tcp"}, "passthrough, terminate"),
        ({"mode": "Terminate "}, "haproxy_certificates"),
        ({"mode": "terminate", "certificates": [{"path": "/a.pem"}] * 30}, "at most 29 certificates"),
        ({"pools": [{"group": "ngnix", "http_port": 80}]}, "'ngnix'"),
        ({"pools": [{"group": "webservers"}]}, "no port"),
        ({"pools": [{"group": "webservers", "http_port": 80, "https_port": 80}]}, "twice"),
        ({"forwarded_for_from": ["192.0.2.0/24"]}, "terminate"),
        ({"node": {"honeyfarm_address": None}}, "web has no honeyfarm_address"),
    ],
)
def test_bad_balancer_settings(changes, cause):
    assert cause in balancer(**changes)["problem"]


def test_all_balancers_together_leave_prefork_some_workers():
    (node,) = balancer({"webserver_apache_mpm": "prefork"})["value"]["pools"][0]["nodes"]
    assert 400 < node["max_connections"] * 4 < NODE_DEFAULTS["webserver_apache_workers"]
    assert balancer()["value"]["pools"][0]["nodes"][0]["max_connections"] == 0
