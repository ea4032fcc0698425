"""Watching an attack arrive at a webhook and on a page of the console."""

import contextlib
import http.client
import json
import queue
import threading
import time

import yaml
from catalogue import usual_probe
from client import fresh_source

MONITOR = "honeyfarm-monitor"
# It prints its port, and then each body, until its input ends.
RECEIVER = """
import http.server, sys, threading
class Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.rfile.read(int(self.headers["Content-Length"])).decode().strip(), flush=True)
        self.send_response_only(204)
        self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 0), Hook)
print(server.server_port, flush=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
"""
PATIENCE = 60


def page(path, token):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", 8090, timeout=PATIENCE)) as console:
        console.request("GET", path, headers={"Authorization": f"Bearer {token}"})
        return console.getresponse().read().decode()


@contextlib.contextmanager
def witnessing(farm):
    """Yield attack(server), which returns the seconds until the console and a webhook have the attack."""
    monitor, bodies, name = farm.groups["monitors"][0], queue.Queue(), f"witness-{time.time_ns()}"

    def attack(server):
        source, probe, start = fresh_source(), usual_probe(server), time.monotonic()
        farm.ask(server, source, probe.request)
        while f"/events/{event_id(source)}" not in page(f"/events?source={source}", token):
            assert time.monotonic() - start < PATIENCE, "the console does not show the attack"
            time.sleep(0.05)
        return time.monotonic() - start, hooked[source][0] - start

    def event_id(source):
        while source not in hooked:
            arrived, event = bodies.get(timeout=PATIENCE)
            if event["event"]["action"] == "diverted":
                hooked[event["source"]["ip"]] = arrived, event["event"]["id"]
        return hooked[source][1]

    def receive():
        for line in receiver.stdout:
            bodies.put((time.monotonic(), json.loads(line)))

    hooked = {}
    with contextlib.ExitStack() as undo:
        receiver = undo.enter_context(monitor.running("python3 -IS -c", RECEIVER))
        output = {"type": "webhook", "name": name, "url": f"http://127.0.0.1:{int(receiver.stdout.readline())}/"}
        thread = threading.Thread(target=receive)
        thread.start()
        undo.callback(thread.join)
        undo.callback(receiver.stdin.close)
        undo.callback(monitor.restart, MONITOR)
        settings = {"outputs": [output | {"send": "events"}]}
        undo.enter_context(monitor.file("/etc/honeyfarm/monitor/alerts.yml", yaml.safe_dump(settings)))
        monitor.restart(MONITOR)
        token = monitor.run("honeyfarm console token add", name).strip()
        undo.callback(monitor.run, "honeyfarm console token remove", name)
        yield attack
