"""Ordinary traffic on the armed lab: no check fires, and no answer changes."""

import re
from concurrent.futures import ThreadPoolExecutor

import browser
import pytest
from client import request
from farm import PORTS
from lab_tools import run
from traffic import HOME_PAGE, REAL_REQUESTS, logged_requests
from waiting import FULL_COUNTS, count

LOCK = (
    b'<lockinfo xmlns="DAV:"><lockscope><exclusive/></lockscope><locktype><write/></locktype>'
    b"<owner>test</owner></lockinfo>"
)


def unchanged_answers(farm, node, source, requests):
    """Return the answers, which must be the same as those of the disarmed node."""

    def answers():
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda raw: farm.ask(node.server, source, raw).timeless(), requests))

    with node.disarmed():
        stock = answers()
    with node.undisturbed():
        armed = answers()
    assert [each for each in zip(requests, armed, stock, strict=True) if each[1] != each[2]] == []
    return armed


def ranges(pairs):
    return "Range: bytes=" + ",".join(f"{first}-{last}" for first, last in pairs)


def test_resumed_and_multi_range_downloads(farm, node, source):
    tag = farm.ask(node.server, source, request("/")).headers["etag"]
    pages = [(start, start + 99) for start in range(0, 16000, 400)]
    requests = [
        request("/", "Range: bytes=0-4999"),
        request("/", "Range: bytes=5000-", f"If-Range: {tag}"),
        request("/", "Range: bytes=5000-", 'If-Range: "stale"'),
        request("/", "Range: bytes=-1024"),
        request("/", ranges(pages[:8])),
        request("/", ranges(pages)),
        request("/", ranges(reversed(pages))),
        request("/", ranges((start, start + 99) for start in range(0, 2000, 100))),
        request("/", "Range: bytes=0-1023,-1024"),
    ]
    start, rest, whole, tail, parts, *_ = unchanged_answers(farm, node, source, requests)
    assert start.body + rest.body == whole.body == HOME_PAGE
    assert tail.body == HOME_PAGE[-1024:]
    assert parts.status == 206 and parts.headers["content-type"] == "multipart/byteranges"


@pytest.mark.parametrize("server", ["apache"])
def test_webdav(farm, node, source):
    folder = f"/dav/{source}/"

    def dav(method, name, *headers, body=b""):
        return farm.ask("apache", source, request(folder + name, *headers, method=method, body=body))

    with node.undisturbed():
        assert dav("MKCOL", "").status == 201
        assert dav("PUT", "a%20b.txt", body=b"one").status == 201
        token = dav("LOCK", "a%20b.txt", "Timeout: Second-60", body=LOCK).headers["lock-token"]
        assert dav("PUT", "a%20b.txt", body=b"two").status == 423
        for condition in (f"({token})", f"<http://localhost{folder}a%20b.txt> ({token})"):
            assert dav("PUT", "a%20b.txt", f"If: {condition}", body=b"two").status == 204
        assert dav("UNLOCK", "a%20b.txt", f"Lock-Token: {token}").status == 204
        assert dav("COPY", "a%20b.txt", f"Destination: http://localhost{folder}b.txt").status == 201
        assert dav("MOVE", "b.txt", f"Destination: http://localhost{folder}c.txt").status == 201
        assert f"{folder}c.txt" in dav("PROPFIND", "", "Depth: 1").text
        assert dav("GET", "c.txt").body == b"two"
        assert dav("DELETE", "").status == 204


@pytest.mark.parametrize("scheme", count(["https"], ["https", "http"]))
def test_chromium_visit(node, scheme, tmp_path):
    url = f"{scheme}://127.0.0.1:{PORTS[node.server][scheme == 'https']}/"
    with node.undisturbed():
        options = [*browser.OPTIONS, f"--user-data-dir={tmp_path}", "--ignore-certificate-errors"]
        page = run("chromium", *options, "--dump-dom", url).stdout
    assert re.sub("<[^>]*>", "", page).split() == re.sub("<[^>]*>", "", HOME_PAGE.decode()).split()


if FULL_COUNTS and REAL_REQUESTS:

    def test_real_requests(farm, node, source):
        requests = logged_requests(REAL_REQUESTS)
        assert requests
        assert None not in [answer.status for answer in unchanged_answers(farm, node, source, requests)]
