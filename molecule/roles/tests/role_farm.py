"""Reach the scenario's instances, and run playbooks on them."""

import http.client
import json
import re
import socket
import ssl
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

SCENARIO = Path(__file__).parents[1]
CHECKOUT = SCENARIO.parents[1]
STATE = CHECKOUT / ".state/roles"
PREFIX = "honeyfarm-test-roles-"


def shell(host, script):
    return subprocess.check_output(["lxc", "exec", PREFIX + host, "--", "sh", "-ec", script], text=True, input="")


def address(host):
    return (STATE / f"address-{host}").read_text()


def playbook(path, *arguments, inventory=SCENARIO / "inventory", **variables):
    """Return the result, whose `changed` counts the changes on all hosts."""
    command = [
        "ansible-playbook",
        "-i",
        inventory,
        CHECKOUT / path,
        "-e",
        json.dumps(variables),
        *arguments,
    ]
    result = subprocess.run(command, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(result.stdout)
    result.changed = sum(map(int, re.findall(r"changed=(\d+) ", result.stdout)))
    return result


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return result


@dataclass
class Server:
    name: str
    unit: str
    number: int

    @property
    def host(self):
        return f"{self.name}-1"

    def connect(self, tls=False, alpn="http/1.1"):
        """Return a socket to this server, through the balancer."""
        plain = socket.create_connection((address("front"), (8440 if tls else 8080) + self.number), timeout=20)
        if not tls:
            return plain
        context = ssl.create_default_context(cafile=STATE / "site.pem")
        context.set_alpn_protocols([alpn])
        return context.wrap_socket(plain, server_hostname="localhost")

    def open(self, path, host="localhost", body=None, tls=False, headers=None, over=None):
        connection = http.client.HTTPConnection(host)
        connection.sock = over or self.connect(tls)
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        return connection.getresponse()

    def fetch(self, *arguments, **options):
        with self.open(*arguments, **options) as response:
            return response.status, response.read()

    def json(self, *arguments, **options):
        status, body = self.fetch(*arguments, **options)
        assert status == 200, body
        return json.loads(body)

    def client_address(self):
        with self.connect() as connection:
            return connection.getsockname()[0]

    def access_log(self):
        return shell(self.host, f"cat /var/log/{self.unit}/access.log")


NGINX, APACHE, LIGHTTPD = SERVERS = [
    Server("nginx", "nginx", 1),
    Server("apache", "apache2", 2),
    Server("lighttpd", "lighttpd", 3),
]
