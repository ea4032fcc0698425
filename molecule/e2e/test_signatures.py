"""From a fault in a module that nobody has patched to a filter on every node. The tests build on one another."""

import base64
import contextlib
import json
import random
import re
import secrets
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import browser
import pytest
from catalogue import SERVERS, usual_probe
from client import PROTOCOLS, fresh_source, request
from farm import PORTS
from flawed_site import BROWSER, COMMONEST, MARK, SETTINGS, Flawed, each, word
from lab_tools import run
from node import EVENTS
from outside_filters import TOOLS, outside_filters
from traffic import HOME_PAGE, REAL_REQUESTS, logged_requests
from waiting import FULL_COUNTS, count, until
from wiki import dokuwiki

PASSWORD, COOKIE = (f"Qz{secrets.token_hex(8)}" for _ in range(2))
# Each server learns one bug for the whole farm: its path, its cause, and the method that makes an attack.
BUGS = {"nginx": ("greet", "crash"), "apache": ("import", "crash"), "lighttpd": ("hook", "injected-code")}
ATTACKS = {"nginx": Flawed.greet, "apache": Flawed.upload, "lighttpd": Flawed.hook}


@pytest.fixture(scope="module")
def outside():
    """The tools are installed while the other tests run."""
    with ThreadPoolExecutor(1) as pool, contextlib.ExitStack() as undo:
        coming = pool.submit(undo.enter_context, outside_filters())
        yield coming
        coming.exception()


@pytest.fixture(scope="module")
def flawed(farm, outside):
    with Flawed(farm).installed() as site:
        login = request("/login", f"Cookie: id={COOKIE}", method="POST", body=f"user=a&password={PASSWORD}".encode())
        usual = [*COMMONEST, login, request(f"{site.prefix}greet?name=Alice"), request(f"{site.prefix}search?q=cake")]
        each(lambda node: site.teach(node, usual * 22), site.nodes.values())
        yield site


def event_of(node, source, action):
    (event,) = until(lambda: node.events(source, action), f"{action} on {node}", timeout=60)
    return event


def await_status(flawed, node, raw, status):
    until(lambda: flawed.ask(node, raw).status == status, f"status {status} from {node}")


def await_serving(flawed, node):
    """lighttpd is one process, so a fault takes it out until systemd has started it again."""
    until(lambda: node.host.socket("tcp://0.0.0.0:80").is_listening, f"{node} to listen")
    flawed.farm.haproxy(f"set server {node.server}/{node.name} health up")
    until(lambda: flawed.ask(node, request("/")).body == HOME_PAGE, f"{node} to serve")


def poisoned(flawed, server):
    """An attack that is padded with the site's commonest requests, and carries a user's cookie."""
    headers = [
        BROWSER,
        "Accept: */*",
        f"Cookie: id={COOKIE}",
        *(f"X-Pad: {raw.split(b' HTTP')[0].decode()}" for raw in COMMONEST),
    ]
    if server == "apache":
        return flawed.upload(*headers, padding=b"".join(COMMONEST) * 5)
    return ATTACKS[server](flawed, *headers)


@pytest.mark.parametrize("server", SERVERS)
def test_one_fault_protects_every_node(farm, flawed, server, source):
    node, attack, (action, cause) = flawed.nodes[server], poisoned(flawed, server), BUGS[server]
    assert flawed.ask(node, attack, "tls1.3" if server == "apache" else "http", source).status is None

    fault = event_of(node, source, "worker-faulted")
    assert fault["event"]["reason"] == cause and fault["honeyfarm"]["anomaly_score"] > 0
    assert event_of(node, source, "signature-learned")["event"]["reason"] == "active"
    (signature,) = flawed.signatures(node, action)
    wanted = {"nginx": {":query"}, "apache": {":body"}, "lighttpd": {"x-note"}}[server]
    assert {term["field"] for term in signature["terms"]} - {":method", ":path"} == wanted

    await_serving(flawed, node)
    # A second node has the mended module, so it is safe to ask before the signature is there.
    each(lambda other: await_status(flawed, farm.groups[other][1], attack, 403), SERVERS)
    each(lambda other: until(lambda: flawed.signatures(other, action), "the signature"), flawed.nodes.values())
    each(lambda other: await_status(flawed, other, attack, 403), flawed.nodes.values())
    until(lambda: flawed.signatures(node, action)[0]["hits"].get("blocked"), "the count of hits")


@pytest.mark.parametrize("server", SERVERS)
def test_fresh_variants_are_blocked(farm, flawed, server, source):
    variants = [ATTACKS[server](flawed) for _ in range(count(200, 1000))]
    with farm.only(farm.groups[server][1]):
        statuses = each(lambda raw: farm.ask(server, source, raw).status, variants)
    print(f"{statuses.count(403)} of {len(variants)} variants were blocked")
    assert statuses.count(403) >= 0.95 * len(variants)


@pytest.mark.parametrize("server", SERVERS)
def test_a_match_spans_reads_in_every_protocol(farm, flawed, server, source):
    head, body = flawed.upload(padding=b"-" * 2000).split(b"\r\n\r\n", 1)
    cut = body.index(MARK) + 2
    chunked = request(f"{flawed.prefix}import", "Transfer-Encoding: chunked", method="POST")
    chunked += b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (body[:cut], body[cut:], b""))
    with farm.only(flawed.nodes[server]):
        assert farm.ask(server, source, chunked).status == 403
        for protocol in PROTOCOLS:
            assert farm.ask(server, source, flawed.greet(), protocol).status == 403
            with farm.connect(server, source, protocol) as connection:
                connection.send(head + b"\r\n\r\n" + body[:cut])
                time.sleep(0.05)
                connection.send(body[cut:])
                assert connection.answer().status == 403, protocol
        # lighttpd and nginx keep a body of this size in a file.
        large = request(f"{flawed.prefix}import", method="POST", body=bytes(3 << 20) + MARK)
        assert farm.ask(server, source, large).status == 403


@pytest.mark.parametrize("server", SERVERS)
def test_no_ordinary_request_is_blocked_after_the_poisoned_attacks(farm, flawed, server, source):
    node, prefix = flawed.nodes[server], flawed.prefix
    requests = COMMONEST + (logged_requests(REAL_REQUESTS)[:: count(25, 1)] if REAL_REQUESTS else [])
    for _ in range(count(15, 500)):
        token, upload = secrets.token_urlsafe(random.randint(8, 600)), random.randbytes(random.randint(1, 60000))
        requests += [
            request(f"/?id={uuid.uuid4()}&name={token}", f"Cookie: s={token}", f"X-Note: {token}"),
            request(f"{prefix}greet?name={word(random.randint(0, 200))}&token={token}", BROWSER),
            request(f"{prefix}import", method="POST", body=upload),
            request("/login", "Content-Type: application/octet-stream", method="POST", body=upload + MARK),
        ]
    with farm.only(node):
        each(lambda raw: farm.ask(server, source, raw), requests)
        assert farm.ask(server, source, flawed.greet()).status == 403
    # Events come in order, so the attack's says that the others are in.
    blocked = until(lambda: node.events(source, "signature-blocked"), "the attack's event")
    assert len(blocked) == 1 and not node.events(source, "signature-matched") + node.events(source, "worker-faulted")


def test_a_browser_signs_in_to_the_php_application(farm, flawed, source, keep):
    """DokuWiki takes long to install, so at reduced counts it is the lab's own form."""
    # nginx, because Apache would compress the answer.
    node, sent, received = keep(farm.only(flawed.nodes["nginx"])), [], []
    path, fields, welcome = "/login", {"user": "Alice", "password": PASSWORD}, b"Welcome, Alice"
    if FULL_COUNTS:
        keep(dokuwiki(node, PASSWORD))
        path, fields, welcome = "/wiki/doku.php", {"do": "login", "u": "admin", "p": PASSWORD}, b"Logged in as"
    with browser.tap(PORTS["nginx"][0], source, sent, received) as port:
        site, inputs = f"http://localhost:{port}", "".join(f"<input name={a} value={b}>" for a, b in fields.items())
        page = f"""<iframe src={site}{path}></iframe><iframe src={site}/info.php?{uuid.uuid4()}></iframe>
            <form method=post action={site}{path} enctype=multipart/form-data>{inputs}</form>
            <script>onload = () => document.forms[0].submit()</script>"""
        with browser.site({"/": page}, []) as start, browser.chromium(f"http://localhost:{start}/"):
            until(lambda: welcome in b"".join(received), "the browser to sign in", timeout=60)
    assert b"HTTP/1.1 403 " not in b"".join(received) and not node.events(source)


def test_a_fault_that_users_could_cause_blocks_nobody(farm, flawed, source):
    node, search = flawed.nodes["nginx"], request(f"{flawed.prefix}search?q=tea")
    assert flawed.ask(node, search, source=source).status is None
    learned = event_of(node, source, "signature-learned")
    assert learned["event"]["reason"] == "matches-ordinary-traffic"
    node.run("honeyfarm signatures approve", learned["rule"]["id"])
    other = farm.groups["nginx"][1]
    until(lambda: [each for each in flawed.signatures(other, "search") if each["state"] == "active"], "the approval")
    until(
        lambda: flawed.ask(other, search, source=source).status == 404 and other.events(source, "signature-matched"),
        "a match",
    )


def test_injected_code_is_traced_to_the_request_that_brought_it(farm, flawed, source):
    node, bystander = flawed.nodes["lighttpd"], fresh_source()
    with farm.only(node):
        assert farm.ask("lighttpd", source, request(f"{flawed.prefix}keep", f"X-Note: {word(40)}")).status == 204
        assert farm.ask("lighttpd", bystander, request(f"{flawed.prefix}run")).status is None
    assert event_of(node, source, "worker-faulted")["event"]["reason"] == "injected-code"
    await_serving(flawed, node)
    # It takes two requests, so no replay reproduces it.
    until(lambda: "no recent request" in node.run("journalctl -u honeyfarm-agent --since -1min"), "the replay", 60)
    assert not flawed.signatures(node, "keep") + flawed.signatures(node, "run") + node.events(bystander)


def test_a_honey_patch_hit_is_for_export_only(farm, flawed):
    node, probe = flawed.nodes["lighttpd"], usual_probe("lighttpd")

    def learned():
        assert probe.is_decoys(flawed.ask(node, probe.request))
        return [each for each in node.honeyfarm("signatures") if each["cause"] == probe.cve and "doubt" not in each]

    assert not any(each["blocks"] for each in until(learned, "a signature of the CVE"))
    assert probe.is_decoys(flawed.ask(node, probe.request))


@pytest.mark.parametrize("tool", TOOLS)
def test_the_real_tool_loads_the_export(flawed, outside, tool):
    rules = flawed.nodes["lighttpd"].run("honeyfarm signatures export --deny", tool)
    attacks = [flawed.greet(), flawed.hook(), flawed.upload(padding=b"a\r\n&"), usual_probe("lighttpd").request]
    harmless = [
        *COMMONEST,
        request(f"{flawed.prefix}greet?name=Alice&note={word(300)}"),
        request(f"{flawed.prefix}hook", "X-Note: short", f"X-Other: {word(40)}"),
        request("/login", method="POST", body=MARK),
    ]
    refused = outside.result().refusals(tool, rules, attacks + harmless)
    assert refused == [True] * len(attacks) + [False] * len(harmless), rules


def test_the_operator_is_in_charge(farm, flawed):
    node, attack = farm.groups["nginx"][1], flawed.greet()
    with node.settings(signatures=SETTINGS | {"mode": "observe"}):
        await_status(flawed, node, attack, 404)
    await_status(flawed, node, attack, 403)
    try:
        node.run("honeyfarm off")
        await_status(flawed, node, attack, 404)
    finally:
        node.run("honeyfarm on")
    await_status(flawed, node, attack, 403)

    (signature,) = flawed.signatures(node, "greet")
    node.run("honeyfarm signatures pin", signature["id"])
    assert "expires" not in flawed.signatures(node, "greet")[0]
    arguments = json.dumps({"kind": "signature", "id": signature["id"], "state": "revoked"})
    run("ansible", farm.groups["monitors"][0].name, "-m", "honeyfarm.deploy.learned_rule", "-a", arguments)
    await_status(flawed, node, attack, 404)
    node.await_pool()


def test_no_secret_is_stored(flawed):
    node = flawed.nodes["nginx"]
    # An agent writes its models as it ends.
    node.restart("honeyfarm-agent")
    stored = node.run("cat /var/lib/honeyfarm/signatures/* /var/lib/honeyfarm/learned/*")
    texts = stored.encode() + b"".join(base64.b64decode(text) for text in re.findall(r'"text":"(.*?)"', stored))
    assert b"password=" in texts and b"payl" in texts and MARK in texts
    for secret in (PASSWORD, COOKIE):
        assert secret[:8].encode() not in texts and not node.lines_with(secret[:8], EVENTS)
    node.await_pool()
    node.await_decoy_hosts()
