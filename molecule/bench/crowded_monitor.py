"""Run on a node: have a monitor of its own collect a long log from an agent, and time its console.

Reads {"events", "rounds", "files"} as JSON, where files are the certificates by path, and writes the samples.
"""

import contextlib
import http.client
import json
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

AGENT_PORT, CONSOLE_PORT = 17444, 18090
SOURCES, CVES, DAYS = 50_000, 12, 29
SETTINGS = {
    "conf.d/bench.yml": {
        "node_name": "web",
        "monitor": {"listen": f"127.0.0.1:{AGENT_PORT}", "names": ["monitor"]},
        "limits": {"event_log": "64GiB"},
        "decoy": {"pool_size": 0},
    },
    "monitor/monitor.yml": {"nodes": [{"name": "web", "kind": "web-node", "address": f"127.0.0.1:{AGENT_PORT}"}]},
    "monitor/console.yml": {"listen": f"127.0.0.1:{CONSOLE_PORT}"},
    "monitor/alerts.yml": {
        "outputs": [{"type": "file", "name": "events", "path": "ROOT/output.jsonl"}],
        "metrics_listen": "",
    },
}
LINE = (
    '{"@timestamp":"%s","event":{"id":"%016x","module":"honeyfarm",%s},"host":{"name":"web"},'
    '"source":{"ip":"%s","port":40312},%s"honeyfarm":{"version":1%s}}\n'
)
ATTACK = (
    '"vulnerability":{"id":"CVE-2021-%d"},"destination":{"port":80},"http":{"request":{"method":"GET"}},'
    '"url":{"scheme":"http","domain":"www.example.org","original":"/icons/.%%2e/.%%2e/.%%2e/.%%2e/etc/passwd?%x"},'
    '"user_agent":{"original":"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"},'
)
COMMAND = '"process":{"executable":"/bin/sh","args":["sh","-c","cd /tmp; uname -a"],"working_directory":"/"},'
# Ten events: three sessions and three refusals.
TEN = [("diverted", "session-ended")] * 2 + [("diverted", "command-run", "session-ended")] + [("refused",)] * 3


def write_log(path, count):
    """Return the last source, session and event."""
    draw, start = random.Random(1), time.time() - DAYS * 86400
    with path.open("w") as log:
        for ten in range(count // 10):
            moment = datetime.fromtimestamp(start + DAYS * 86400 * ten * 10 / count, UTC).isoformat()
            for actions in TEN:
                # A few sources make most of the attacks.
                number = int(SOURCES * draw.random() ** 3)
                source, cve = f"198.18.{number >> 8}.{number & 255}", 40000 + draw.randrange(CVES)
                own = ""
                if len(actions) > 1:
                    session = f"{draw.getrandbits(64):016x}"
                    own = f',"session":"{session}","placement":"local"'
                for action in actions:
                    event, attack = draw.getrandbits(64), action in ("diverted", "refused")
                    head = f'"kind":"{"alert" if attack else "event"}","action":"{action}"'
                    head += {"refused": ',"reason":"budget"', "session-ended": ',"reason":"timeout"'}.get(action, "")
                    body = ATTACK % (cve, event) if attack else COMMAND if action == "command-run" else ""
                    log.write(LINE % (moment, event, head, source, body, own))
    return source, session, f"{event:016x}"


@contextlib.contextmanager
def running(root, command):
    with subprocess.Popen(["honeyfarm", "--root", root, command]) as process:
        try:
            yield process
        finally:
            process.terminate()


def await_count(root, monitor, query, wanted):
    uri, deadline = f"file:{root}/var/lib/honeyfarm-monitor/monitor.db?mode=ro", time.monotonic() + 1800
    while monitor.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(sqlite3.OperationalError), contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
            if db.execute(query).fetchone()[0] == wanted:
                return
        time.sleep(0.1)
    sys.exit(f"{query} never gave {wanted}")


def time_page(path, token):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", CONSOLE_PORT)) as console:
        start = time.perf_counter()
        console.request("GET", path, headers={"Authorization": f"Bearer {token}"})
        answer = console.getresponse()
        answer.read()
        took = time.perf_counter() - start
    assert answer.status == 200, (path, answer.status)
    # The console allows a token 20 requests a second.
    time.sleep(max(0, 0.05 - took))
    return took * 1000


def measure(root, given):
    files = given["files"] | {name: json.dumps(settings).replace("ROOT", root) for name, settings in SETTINGS.items()}
    for name, content in files.items():
        path = Path(root, "etc/honeyfarm", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    Path(root, "var/log/honeyfarm").mkdir(parents=True)
    source, session, event = write_log(Path(root, "var/log/honeyfarm/events.jsonl"), given["events"])
    pages = {
        "overview": ["/", "/?range=30d"],
        "sessions": ["/sessions", "/sessions?severity=critical", "/sessions?cve=CVE-2021-40003"],
        "events": ["/events", "/events?cve=CVE-2021-40003", "/events?q=absent", "/events?source=198.19.0.0/16"],
        "sources": ["/sources", "/sources?order=attacks&range=30d"],
        "one session, event or source": [
            f"/sessions/{session}",
            f"/events/{event}",
            f"/sources/{source}",
            "/sources/198.18.0.0",
        ],
        "fleet, rules and audit log": ["/fleet", "/rules", "/audit"],
    }
    with running(root, "agent"):
        time.sleep(1)
        start = time.monotonic()
        with running(root, "monitor") as monitor:
            await_count(root, monitor, "SELECT sum(events) FROM nodes", given["events"])
            rate = given["events"] / (time.monotonic() - start)
            adding = ["honeyfarm", "--root", root, "console", "token", "add", "bench", "--role", "admin"]
            token = subprocess.run(adding, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1]
            times = {
                name: {path: [time_page(path, token) for _ in range(given["rounds"])] for path in paths}
                for name, paths in pages.items()
            }
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{monitor.pid}/status").read_text())[1]
    return {"rate": rate, "pages": times, "megabytes": int(peak) * 1024 / 1e6}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        print(json.dumps(measure(folder, json.load(sys.stdin))))
