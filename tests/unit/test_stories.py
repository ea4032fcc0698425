import pytest
from ansible_collections.honeyfarm.deploy.plugins.module_utils import features, servers
from ansible_collections.honeyfarm.deploy.plugins.plugin_utils import catalogue, stories

MODERN = [{"port": 80, "protocols": []}, {"port": 443, "protocols": ["TLSv1.2", "TLSv1.3", "h2"]}]
DATED = [{"port": 80, "protocols": []}, {"port": 443, "protocols": ["TLSv1.2", "http/1.1"]}]
OLD, NEW = {"banner": "Apache/2.4.9 (Unix) OpenSSL/1.0.1f"}, {"banner": "Apache/2.4.49 (Unix)"}
TRAVERSAL, HEARTBLEED = {"cve": "CVE-2021-41773"}, {"cve": "CVE-2014-0160"}


def story(*rules, **changes):
    told = {"server": "apache", "rules": rules, "exempt_sources": [], "features": ["alias"], "listeners": MODERN}
    return told | changes


@pytest.mark.parametrize(
    ("told", "causes"),
    [
        (story(NEW, TRAVERSAL), []),
        (story(TRAVERSAL, HEARTBLEED), []),
        (story(NEW, HEARTBLEED), ["never had it"]),
        (story(NEW, HEARTBLEED | {"observe": True}), []),
        (story(OLD, HEARTBLEED), ["webserver_http2", "webserver_tls13"]),
        (story(OLD, HEARTBLEED, listeners=DATED), []),
        (story(OLD | {"ports": [80]}), []),
        (story({"banner": "nginx/1.10.3"}, server="nginx"), ["TLS 1.3"]),
        (story(NEW | {"hosts": ["*.a.org"]}, TRAVERSAL), ["true banner"]),
        (story(NEW | {"hosts": ["*.a.org"]}, TRAVERSAL | {"hosts": ["b.a.org"]}), []),
        (story(NEW | {"ports": [8082]}), ["nothing listens"]),
        (story({"banner": "IIS"}), ["no persona's"]),
        (story(TRAVERSAL, features=[]), ["An Alias or ScriptAlias"]),
        (story(TRAVERSAL | {"ports": [8082]}), ["none of its ports"]),
        (story(HEARTBLEED | {"ports": [80]}), ["TLS 1.2"]),
        (story(TRAVERSAL, server="nginx"), ["no entry"]),
    ],
)
def test_findings(told, causes):
    found = stories.findings(told, {"itself": told}, False)
    assert len(found) == len(causes), found
    assert all(cause in finding for cause, finding in zip(causes, found, strict=True)), found


def test_a_balancer_that_ends_tls_hides_the_handshake_and_offers_its_own():
    found = stories.findings(story(HEARTBLEED, OLD, listeners=DATED), {}, True)
    assert ["never be reached" in found[0], "HTTP/2" in found[1], "TLS 1.3" in found[2]] == [True] * 3


def test_nodes_of_a_pool_must_agree():
    (finding,) = stories.findings(story(NEW, TRAVERSAL), {"web-2": story(OLD, listeners=DATED)}, False)
    assert all(text in finding for text in ("web-2", "the persona", TRAVERSAL["cve"], "HTTP/2"))


def test_every_requirement_in_the_catalogue_is_checked():
    assert {name for entry in catalogue.entries() for name in entry["requires"]} == stories.FEATURES


@pytest.mark.parametrize(
    ("server", "text", "met"),
    [
        ("apache", 'ScriptAlias "/c/" /c/', "alias cgi gateway"),
        ("apache", "AddHandler cgi-script .cgi\nDav Off\nProxyPass /a !", "cgi gateway"),
        ("apache", 'SetHandler "proxy:unix:/s|fcgi://localhost"\ndav on', "gateway dav"),
        ("apache", "RewriteRule ^/(.*) http://a/$1 [P,L]", "proxy"),
        ("apache", "RewriteRule ^/(.*) http://a/?q=$1 [L,P]", "proxy rewrite-proxy"),
        ("apache", "RewriteRule ^/a/(.*) /$1", "rewrite-capture"),
        ("apache", "RewriteRule ^/a/(.*) /$1 [R=301]\nRewriteRule ^/(.*) /b/$1", ""),
        ("lighttpd", 'alias.url = ("/a/" => "/a/", "/b" => "/b")', ""),
        ("lighttpd", 'alias.url = ("/a" => "/a/")\ncgi.assign = ("" => "")', "open-alias cgi gateway"),
        ("lighttpd", 'auth.require = ("/" => ("realm" => "a", "method" => "basic"))', "basic-auth"),
        ("lighttpd", 'auth.require = ("/" => ("realm" => "basic", "method" => "digest"))', ""),
    ],
)
def test_features(server, text, met):
    assert features.of(server, servers.PARSERS[server](text)) == set(met.split())
