"""A real PHP application, with a user whose browser is lured into attacking it."""

import json
import re
import secrets
import string
from pathlib import Path

import pytest
from browser import chromium, site, tap
from catalogue import usual_probe
from client import request
from clones import held_clone, search, the_one
from farm import PORTS
from waiting import until
from wiki import dokuwiki

LURES = ["image", "script", "link", "form"]


def plant(farm, node, source, files):
    """Put files into the source's decoy, as an attacker with a shell might have."""
    before = node.server_processes(confined=True)
    with farm.connect(node.server, source) as connection:
        connection.ask(usual_probe(node.server).request)
        clone = the_one(lambda: node.server_processes(confined=True) - before)
        for path, text in files.items():
            node.run(f"nsenter -t {clone} -U -m tee", path, stdin=text)


# Browsers resolve the dots that Apache's traversal needs, and cannot send the other triggers at all.
@pytest.mark.parametrize("server", ["lighttpd"])
def test_lured_browser_loses_no_secret_and_runs_no_decoys_script(farm, node, source, keep):
    password, pages, visited, sent, received = secrets.token_hex(8), {}, [], [], []
    configured = keep(dokuwiki(node, password))
    hostile = keep(site(pages, visited))
    wiki = f"http://127.0.0.1:{keep(tap(PORTS[node.server][0], source, sent, received))}"
    settings = {"farm": wiki, "password": password, "elsewhere": f"http://localhost:{hostile}/"}
    template = string.Template(Path(__file__).with_name("hostile_page.html").read_text())
    pages["/"] = template.substitute(settings=json.dumps(settings))

    def script(name):
        url = f"http://127.0.0.1:{hostile}/ran/{name}"
        return f"with (new XMLHttpRequest) {{ open('GET', '{url}', false); send() }}"

    keep(node.file("/var/www/html/control.html", f"<script>{script('control')}</script>"))
    planted = {"/var/www/planted.html": f"<script>{script('page')}</script>", "/var/www/planted.js": script("script")}
    plant(farm, node, source, planted)
    assert farm.ask(node.server, source, request("/assets../planted.html")).headers["content-type"][:9] == "text/html"

    with chromium(f"http://127.0.0.1:{hostile}/"):
        until(lambda: "/done" in visited, "the browser", timeout=90)

    assert [path for path in visited if path.startswith("/ran/")] == ["/ran/control"]
    assert any(b"/ran/page" in answers for answers in received), "no planted page reached the browser"
    assert any(b"afterwards" in answers and b"Logged in as" in answers for answers in received)
    heads = re.findall(rb"(?:GET|POST) /assets\.\.\S+127\.0\.0\.1-\w+ .*?\r\n\r\n", b"".join(sent), re.DOTALL)
    cookies = [re.search(rb"DW[0-9a-f]{32}=([^;\r]+)", head) for head in heads]
    assert len(cookies) == len(LURES) and all(cookies), "the browser did not send its cookie with each trigger"
    events = farm.diverted(node.server, source, 2 + 2 * len(LURES))
    assert [event["honeyfarm"].get("someone_elses") for event in events[2:]] == [True] * 2 * len(LURES)

    needles = {
        "login cookie": [cookies[0][1][-40:]],
        "session cookie": [re.search(rb"DokuWiki=(\w+)", heads[0])[1]],
        "password": [password.encode()],
        "configuration": [*configured, node.run_bytes("cat /var/lib/dokuwiki/data/meta/_htcookiesalt2")],
    }
    recorded = node.recorded(events[-1])
    assert [name for name, forms in needles.items() if any(form in recorded for form in forms)] == []
    assert search(node, needles, paths=["/var/log/honeyfarm"]) == {}
    with held_clone(farm, node) as clone:
        assert clone.search(needles) == {}
        assert search(node, needles, paths=[f"/proc/{clone.pid}/root/var/www"]) == {}
        assert not node.host.file(f"/proc/{clone.pid}/root/etc/dokuwiki").exists
