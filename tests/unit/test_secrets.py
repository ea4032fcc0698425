from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.honeyfarm.deploy.plugins.filter.validation import FilterModule
from ansible_collections.honeyfarm.deploy.plugins.lookup.self_signed import LookupModule
from ansible_collections.honeyfarm.deploy.plugins.module_utils import secret_sources, servers
from hypothesis import given, settings
from hypothesis import strategies as st

FILTERS = FilterModule().filters()
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def content(*items, allow_missing=False):
    return secret_sources.content(items, "nginx", allow_missing)


@pytest.mark.parametrize(
    "setting",
    [
        "hunter22",
        [{"hunter22": None}],
        [{"value": "hunter22", "file": "/a"}],
        ["/hunter22"],
        [{"value": ["hunter22"]}],
        [22],
    ],
)
def test_malformed_items_are_refused_and_not_repeated(setting):
    problem = FILTERS["check_secrets"](setting)["problem"]
    assert "redaction_secrets" in problem
    assert "22" not in problem


def test_file_format():
    items = FILTERS["check_secrets"](["12345678\n", {"value": "12345678"}, {"value": "pässword-2"}])["value"]
    assert content(*items) == "pässword-2\0".encode() + b"12345678\0"


def test_file_gives_its_content_and_its_lines(tmp_path):
    (tmp_path / "key").write_bytes(b"-----BEGIN X-----\r\nfirst-line\r\nab\r\n")
    assert content({"file": str(tmp_path / "key")}) == b"-----BEGIN X-----\r\nfirst-line\r\nab\0first-line\0"


@pytest.mark.parametrize(
    ("values", "cause"),
    [(["hunter2"], "under 8 bytes"), (["hunter2\0hunter2"], "NUL"), (["a" * 600000, "b" * 600000], "1 MiB")],
)
def test_unusable_values(values, cause):
    with pytest.raises(secret_sources.Unusable, match=cause) as refusal:
        content(*({"value": value} for value in values), allow_missing=True)
    assert "hunter2" not in str(refusal.value)


def test_missing_file(tmp_path):
    with pytest.raises(secret_sources.Unusable, match="absent"):
        content({"file": str(tmp_path / "absent")})
    assert content({"file": str(tmp_path / "absent")}, allow_missing=True) == b""


def test_nginx_directives():
    text = "# a \"b;\nhttp { set $a b#c; return 200 ${a}d; }\nset $b\n  'x;\"y' # z\n;"
    assert list(servers.parse_nginx(text)) == [
        ["http"],
        ["set", "$a", "b#c"],
        ["return", "200", "${a}d"],
        ["set", "$b", 'x;"y'],
    ]


def test_lighttpd_directives():
    text = """config {
        a.b = "one" # "no"
        $HTTP["url"] =~ "^/x" {
            c.d = ("k" => "two", "l" => ("m" => "three"), "n" => 4)
            e.f = ("five", "six")
        }
        else $HTTP["host"] == "h" { }
    }"""
    assert list(servers.parse_lighttpd(text)) == [
        ["a.b", "one"],
        ["c.d", "k", "two"],
        ["c.d", "l", "m", "three"],
        ["e.f", "five"],
        ["e.f", "six"],
    ]


@seeded
@given(st.text(st.sampled_from("ab \t\"'\\#;{}()=>$ä")))
def test_any_quoted_argument_reads_back(text):
    quoted = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    assert list(servers.parse_nginx(f"name {quoted};")) == [["name", text]]
    assert list(servers.parse_apache(f"  name {quoted}\n")) == [["name", text]]
    text = text.replace("\\", "")
    quoted = '"' + text.replace('"', '\\"') + '"'
    assert list(servers.parse_lighttpd(f'name = ("key" => {quoted})')) == [["name", "key", text]]


@seeded
@given(st.text(st.sampled_from("a \n\"'\\#;{}()=>$")), st.sampled_from(sorted(servers.PARSERS)))
def test_any_text_parses(text, server):
    assert all(servers.PARSERS[server](text))


def test_certificate_must_match_its_key(tmp_path):
    first, second = LookupModule().run([tmp_path / "a", tmp_path / "b"])
    cut = "-----BEGIN PRIVATE"

    def check(key):
        item = {"path": "/a", "certificate": first[: first.index(cut)].replace("\n", "\r\n"), "key": key}
        return FILTERS["check_certificates"]([item], "certificates")

    assert check(first[first.index(cut) :])["value"] == [{"path": "/a", "pem": first, "keep": False}]
    assert "does not belong" in check(second[second.index(cut) :])["problem"]
    assert "PEM text" in check("/etc/ssl/private/a.key")["problem"]


def test_hosts_that_ask_at_once_get_one_private_key(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert len({pem for (pem,) in pool.map(LookupModule().run, [[tmp_path / "a"]] * 4)}) == 1
    assert [(file.name, file.stat().st_mode & 0o777) for file in tmp_path.iterdir()] == [("a", 0o600)]
