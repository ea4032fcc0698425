"""A Chromium tab that a test can steer, over the DevTools protocol on a pipe."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import tempfile

from browser import OPTIONS
from waiting import until

TIMEOUT = 60


class Tab:
    def __init__(self, pipe):
        self.pipe, self.unread, self.numbers = pipe, b"", itertools.count(1)
        self.session = {}
        # What the browser reported unasked, such as requests, errors and dialogs.
        self.reports = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Network", "Log"]:
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        number = next(self.numbers)
        self.pipe.sendall(
            json.dumps({"id": number, "method": method, "params": params, **self.session}).encode() + b"\0"
        )
        while True:
            while b"\0" not in self.unread:
                self.unread += (received := self.pipe.recv(1 << 20))
                assert received, "Chromium has gone"
            raw, _, self.unread = self.unread.partition(b"\0")
            message = json.loads(raw)
            if message.get("id") == number:
                assert "result" in message, message
                return message["result"]
            self.reports.append(message)

    def reported(self, method):
        return [report["params"] for report in self.reports if report.get("method") == method]

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def text(self):
        return self.evaluate("document.querySelector('main').textContent")

    def leave_by(self, script):
        """Run a script that leads to another page, and wait for that page."""
        self.evaluate(f"window.left = true; {script}")
        until(lambda: self.evaluate("!window.left && document.readyState == 'complete'"), "the next page", TIMEOUT)

    def visit(self, url):
        self.leave_by(f"location = {json.dumps(url)}")

    def press(self, label, **fields):
        """Fill in fields, and press the button with this label. Any question is answered with yes."""
        self.leave_by(f"""
            window.confirm = () => true;
            for (const [name, value] of Object.entries({json.dumps(fields)}))
                document.querySelector(`main [name=${{name}}]`).value = value;
            [...document.querySelectorAll("button")].find(b => b.textContent == {json.dumps(label)}).click()
        """)


@contextlib.contextmanager
def tab():
    near, far = socket.socketpair()
    near.settimeout(TIMEOUT)
    with near, far, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads descriptor 3 and writes 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0', "-", *OPTIONS, "--remote-debugging-pipe"]
        with subprocess.Popen([*command, f"--user-data-dir={profile}"], stdin=far, start_new_session=True) as process:
            try:
                yield Tab(near)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
