import pytest
from ansible_collections.honeyfarm.deploy.plugins.filter.validation import FilterModule
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import arming, catalogue
from hypothesis import given, settings
from hypothesis import strategies as st

FILTERS = FilterModule().filters()
TRAVERSAL, SHELLSHOCK = "CVE-2021-41773", "CVE-2014-6271"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def policy(cves, server="apache", timeout=300, placement="auto", decoy_hosts=("decoy",)):
    result = agent_file(server, decoy_hosts, cves=cves, timeout=timeout, placement=placement)
    return result | {"value": result["value"] and result["value"]["cves"]}


def agent_file(server="apache", decoy_hosts=("decoy",), **changes):
    defaults = {"cves": "persona", "persona": [], "exempt_sources": [], "timeout": 300, "placement": "auto"}
    return FILTERS["check_policy"](defaults | changes, server, decoy_hosts)


def armable(planned=(), pending=False, **facts):
    node = {"server": "apache", "modules": [], "patched": True, "version": "2.4", "config_error": ""} | facts
    return FILTERS["check_armable"](node, planned, pending)["problem"]


@pytest.mark.parametrize(
    "cves",
    [
        ["cve-2021-41773 "],
        [TRAVERSAL, TRAVERSAL.lower(), {"id": TRAVERSAL}],
        ["CVE\u20112021\u201141773\r\n"],
        "cve-2021-41773, CVE-2017-7529",
        "['CVE-2021-41773']",
    ],
)
def test_ids_as_people_type_them(cves):
    assert policy(cves)["value"] == {TRAVERSAL: {"timeout": 300, "placement": "local", "execute_placement": "remote"}}


@pytest.mark.parametrize("cves", [[], None, "", "[]", ["CVE-2017-7529"]])
def test_nothing_for_this_server_arms_nothing(cves):
    assert policy(cves) == {"value": {}, "problem": ""}


def test_unknown_id_gets_near_matches_on_any_server():
    assert f"Did you mean {TRAVERSAL}" in policy(["CVE-2021-41733"], server="nginx")["problem"]
    assert SHELLSHOCK in policy(["shellshock"])["problem"]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        (300, 300),
        ("300", 300),
        (300.0, 300),
        ("90s", 90),
        (" 5M\n", 300),
        ("5 min", 300),
        ("1h30m", 5400),
        ("1.5m", 90),
    ],
)
def test_timeouts(text, seconds):
    assert policy([TRAVERSAL], timeout=text)["value"][TRAVERSAL]["timeout"] == seconds


@pytest.mark.parametrize(
    "text", [0, -5, "5x", "", None, True, "500ms", "25h", "1m30", "m", "1e3", "nan", [5], "9" * 9999]
)
def test_bad_timeout_is_refused_even_with_nothing_armed(text):
    problem = policy([], timeout=text)["problem"]
    assert "decoy_timeout" in problem
    assert "90s or 5m" in problem


def test_settings_for_one_cve():
    armed = policy([TRAVERSAL, SHELLSHOCK, {"id": SHELLSHOCK, "timeout": "15m", "placement": "Remote"}])["value"]
    assert armed[SHELLSHOCK] == {"timeout": 900, "placement": "remote", "execute_placement": "remote"}
    assert armed[TRAVERSAL]["timeout"] == 300
    assert "Keep one" in policy([{"id": SHELLSHOCK, "timeout": t} for t in (1, 2)])["problem"]
    assert "unknown key 'timout'" in policy([{"id": SHELLSHOCK, "timout": 1}])["problem"]


@pytest.mark.parametrize(("state", "observes"), [("Armed", [False]), (" observe", [True]), ("off", []), (False, [])])
def test_three_states(state, observes):
    rules = policy([TRAVERSAL, {"id": TRAVERSAL, "state": state}])["value"]
    assert [rule.get("observe", False) for rule in rules.values()] == observes


def test_limits_as_people_type_them():
    item = {"id": TRAVERSAL, "hosts": "Shop.Example.org., *.a.org", "ports": ["443 ", 80], "paths": " /icons/"}
    rule = policy([item])["value"][TRAVERSAL]
    assert [rule["hosts"], rule["ports"], rule["paths"]] == [["*.a.org", "shop.example.org"], [80, 443], ["/icons/"]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cves": [{"id": TRAVERSAL, "state": "obsreve"}]}, "armed, observe, off"),
        ({"cves": [{"id": TRAVERSAL, "state": None}]}, "armed, observe, off"),
        ({"cves": [{"id": TRAVERSAL, "hosts": []}]}, "is empty"),
        ({"cves": [{"id": TRAVERSAL, "hosts": None}]}, "is empty"),
        ({"cves": [{"id": TRAVERSAL, "hosts": "a.org:80"}]}, "no scheme or port"),
        ({"cves": [{"id": TRAVERSAL, "ports": 0}]}, "1 to 65535"),
        ({"cves": [{"id": TRAVERSAL, "paths": "old"}]}, "start of a URL"),
        ({"cves": [{"id": "CVE-2014-0160", "paths": "/a"}]}, "can never match"),
        ({"cves": [{"id": "CVE-2009-1890", "paths": "/"}]}, "opt-in"),
        ({"persona": "apache-2.4.50"}, "apache-2.4.49"),
        ({"persona": "nginx-1.4.0,nginx-1.10.3"}, "two personas"),
        ({"persona": {"name": "apache-2.4.49", "paths": "/"}}, "unknown key"),
        ({"exempt_sources": "scanner"}, "addresses or networks"),
        ({"exempt_sources": "0.0.0.0/0"}, "anyone"),
    ],
)
def test_bad_arming_is_named(changes, cause):
    assert cause in agent_file(**changes)["problem"]


@pytest.mark.parametrize("entry", [e for e in catalogue.entries() if e["opt_in"]], ids=lambda entry: entry["id"])
def test_opt_in_is_armed_only_with_its_bait(entry):
    bait = {"path": {"paths": ["/bait/"]}, "port": {"ports": [8444]}}[entry["bait"]]
    assert "opt-in" in policy([entry["id"]], entry["server"])["problem"]
    assert policy([{"id": entry["id"]} | bait], entry["server"])["value"][entry["id"]].items() >= bait.items()
    assert policy([{"id": entry["id"], "state": "observe"}], entry["server"])["problem"] == ""


def test_by_default_nothing_is_armed_and_no_banner_changes():
    assert agent_file()["value"] == {"cves": {}, "banners": [], "exempt_sources": []}


@pytest.mark.parametrize("persona", catalogue.personas(), ids=lambda persona: persona["name"])
def test_persona_arms_its_cves_that_are_not_opt_in(persona):
    own = {entry["id"]: entry for entry in catalogue.entries() if entry["server"] == persona["server"]}
    written = agent_file(persona["server"], persona=persona["name"].upper())["value"]
    assert list(written["cves"]) == [cve for cve in persona["cves"] if not own[cve]["opt_in"]]
    assert written["banners"] == [{"text": persona["banner"], "hosts": [], "ports": []}]


def test_a_list_overrides_the_personas_cves_or_adds_to_them():
    persona = ["nginx-1.4.0", {"name": "apache-2.4.49", "hosts": "a.org"}]
    assert agent_file(persona=persona, cves=[])["value"]["cves"] == {}
    assert list(agent_file(persona=persona, cves=[SHELLSHOCK])["value"]["cves"]) == [SHELLSHOCK]
    rules = agent_file(persona=persona, cves=["persona", {"id": TRAVERSAL, "state": "off"}])["value"]["cves"]
    assert list(rules) == ["CVE-2021-42013", "CVE-2023-25690", "CVE-2024-38475"]
    assert [rule["hosts"] for rule in rules.values()] == [["a.org"]] * 3
    assert agent_file("lighttpd", persona=persona)["value"]["banners"] == []


def test_programs_run_on_a_web_node_only_by_choice():
    assert "decoy_hosts" in policy([SHELLSHOCK], decoy_hosts=[])["problem"]
    assert "decoy_hosts" in policy([TRAVERSAL], placement="remote", decoy_hosts=[])["problem"]
    assert policy([TRAVERSAL], decoy_hosts=[])["value"][TRAVERSAL]["execute_placement"] == "remote"
    assert policy([SHELLSHOCK], placement="local", decoy_hosts=[])["value"][SHELLSHOCK]["execute_placement"] == "local"
    assert policy([SHELLSHOCK], server="nginx", decoy_hosts=[])["value"] == {}


@pytest.mark.parametrize(
    "module",
    [
        "libphp8.4",
        "mod_php",
        "php8.4",
        "mod_perl",
        "mod_python",
        "mod_wsgi",
        "mod_lua",
        "mod_magnet",
        "ngx_http_lua_module",
        "ngx_http_js_module",
        "ngx_stream_js_module",
        "ngx_http_perl_module",
    ],
)
def test_interpreters_are_named(module):
    assert module in armable(modules=["mod_ssl", module])
    assert module in armable(planned=[module], pending=True)


def test_other_modules_arm():
    assert armable(modules=["mod_proxy_fcgi", "mod_proxy_uwsgi", "mod_log_json", "mod_rewrite", "mod_cgid"]) == ""


def test_stock_package_is_refused_unless_it_is_about_to_be_replaced():
    assert "site.yml" in armable(patched=False)
    assert armable(patched=False, pending=True) == ""
    assert "apache2ctl -M" in armable(config_error="apache2ctl -M")


@pytest.mark.parametrize(
    ("size", "value"), [(4, 4), (" 8", 8), (0, 0), (-1, None), (501, None), (True, None), (1.5, None)]
)
def test_pool_size(size, value):
    assert FILTERS["check_pool_size"](size)["value"] == value


@seeded
@given(st.lists(st.sampled_from(arming.unrestricted_cves())), st.randoms(use_true_random=False))
def test_order_case_space_and_repeats_never_matter(ids, random):
    typed = [
        random.choice(["", " ", "\t"]) + random.choice([i, i.lower()]) + random.choice(["", "\r\n"]) for i in ids * 2
    ]
    random.shuffle(typed)
    for server in ("nginx", "apache", "lighttpd"):
        own = {entry["id"] for entry in catalogue.entries() if entry["server"] == server}
        assert policy(typed, server)["value"].keys() == own & set(ids)


@seeded
@given(st.integers(1, 86400))
def test_every_time_in_range_reads_back(seconds):
    text = f"{seconds // 3600}h {seconds // 60 % 60}m{seconds % 60}s"
    assert policy([TRAVERSAL], timeout=text)["value"][TRAVERSAL]["timeout"] == seconds


YAML = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just(TRAVERSAL),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["id", "timeout", "placement", "state", "hosts", "ports", "name", 1]), inner)
    ),
    max_leaves=6,
)


@seeded
@given(YAML, YAML | st.just(300), YAML | st.just("auto"))
def test_any_input_gives_a_policy_or_a_problem(cves, timeout, placement):
    result = policy(cves, timeout=timeout, placement=placement)
    assert (result["value"] is None) == bool(result["problem"])
