"""The defender's tools, on this host's loopback: a webhook, rsyslog and Prometheus. SSH joins them to the monitor's."""

import contextlib
import json
import socket
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml
from lab_tools import CHECKOUT, ENVIRONMENT, run
from waiting import until

FILES = CHECKOUT / "roles/alerts/files"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def forwarded(node, direction, listen, target):
    """Forward a loopback port from the node to here (-R), or from here to the node (-L)."""
    rule = [direction, f"127.0.0.1:{listen}:127.0.0.1:{target}"]
    with subprocess.Popen(
        [node.ssh[0], "-S", "none", "-o", "ExitOnForwardFailure=yes", *rule, *node.ssh[1:], "echo; cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as tunnel:
        assert tunnel.stdout.readline(), f"no tunnel to {node}"
        yield


@contextlib.contextmanager
def daemon(*argv):
    with subprocess.Popen([str(word) for word in argv], env=ENVIRONMENT, stderr=subprocess.STDOUT) as process:
        try:
            yield
        finally:
            process.kill()


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        if status == 200:
            self.server.posts.append((self.path.split("/")[1], time.monotonic(), body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Webhook(ThreadingHTTPServer):
    """Tells outputs apart by the first part of their path."""

    status = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.posts = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def got(self, output, text=""):
        """The time and the parsed body of each post to an output that holds text."""
        return [(at, json.loads(body)) for to, at, body in self.posts if to == output and text.encode() in body]


class Rsyslog:
    """Writes what it parsed of each message as a line of JSON."""

    def __init__(self, folder, keep):
        self.port, self.log = free_port(), folder / "syslog"
        fields = ("hostname", "app-name", "syslogseverity-text", "syslogfacility-text", "msg")
        properties = " ".join(f'property(outname="{name}" name="{name}" format="jsonf")' for name in fields)
        (folder / "rsyslog.conf").write_text(f"""
            module(load="imtcp")
            input(type="imtcp" address="127.0.0.1" port="{self.port}")
            template(name="parsed" type="list" option.jsonf="on") {{ {properties} }}
            if $inputname == "imtcp" then action(type="omfile" file="{self.log}" template="parsed")
        """)
        self.log.touch()
        run("rsyslogd", "-N1", "-f", folder / "rsyslog.conf")
        keep(daemon("rsyslogd", "-n", "-iNONE", "-f", folder / "rsyslog.conf"))

    def got(self, text=""):
        messages = [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]]
        return [message for message in messages if text in message["msg"]]


class Prometheus:
    """Scrapes a port with the shipped rules loaded."""

    def __init__(self, folder, keep, target, token):
        self.address = f"127.0.0.1:{free_port()}"
        job = {
            "job_name": "honeyfarm",
            "authorization": {"credentials": token},
            "static_configs": [{"targets": [f"127.0.0.1:{target}"]}],
        }
        settings = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(FILES / "prometheus-rules.yml")],
            "scrape_configs": [job],
        }
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        options = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"]
        keep(daemon("prometheus", *options, f"--web.listen-address={self.address}", "--log.level=error"))

    def query(self, expression):
        """The value of each series of the result, which is empty until Prometheus is up."""
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with DIRECT.open(url, timeout=20) as answer:
                return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]
        except OSError:
            return []

    def shows(self, expression):
        return until(lambda: self.query(expression), expression, timeout=60)
