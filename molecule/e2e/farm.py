"""The lab as a whole: its nodes, its balancer, and the ports that it publishes."""

import contextlib
import json
import socket
import subprocess

import client
from catalogue import SERVERS, shellshock
from lab_tools import CHECKOUT, run
from node import Node
from waiting import until

PORTS = {"nginx": (8081, 8441), "apache": (8082, 8442), "lighttpd": (8083, 8443)}
RUNTIME_API = """
import socket, sys
with socket.socket(socket.AF_UNIX) as api:
    api.connect("/run/haproxy/admin.sock")
    api.sendall(sys.argv[1].encode() + b"\\n")
    print(api.makefile().read().strip())
"""
# On a busy machine the usual waits give the plain patch now and then, as they should. Tests must not depend on luck.
PATIENT = {
    "limits": {"local_wait": "10s", "remote_wait": "10s"},
    "budget": {"node_rate": 5000, "node_burst": 5000, "source_rate": 5000, "source_burst": 5000},
}
# The agent's defaults for the same.
USUAL = {
    "limits": {"local_wait": "75ms", "remote_wait": "220ms"},
    "budget": {"node_rate": 100, "node_burst": 300, "source_rate": 20, "source_burst": 100},
}


class Farm:
    def __init__(self, sockets):
        inventory = json.loads(run(CHECKOUT / "inventories/lab/lxd.sh").stdout)
        variables = inventory["_meta"]["hostvars"]
        self.groups = {
            group: [Node(name, variables[name], group if group in SERVERS else None, sockets) for name in held["hosts"]]
            for group, held in inventory.items()
            if "hosts" in held
        }
        self.balancer = self.groups["loadbalancers"][0]
        self.decoy_host = self.groups["decoy_hosts"][0]
        self.web_nodes = [node for server in SERVERS for node in self.groups[server]]

    def close(self):
        for nodes in self.groups.values():
            for node in nodes:
                node.disconnect()

    def connect(self, server, source, protocol="http", **options):
        return client.connect(PORTS[server][protocol != "http"], source, protocol, **options)

    def connect_bare(self, server, source):
        """Connect to the TLS port, and make no handshake."""
        return client.connect(PORTS[server][1], source)

    def ask(self, server, source, raw, protocol="http"):
        """Send one request on a connection of its own, through the balancer."""
        with self.connect(server, source, protocol) as connection:
            return connection.ask(raw)

    def shell(self, server, source, command):
        """Return the output of a bash command, run by Shellshock in the source's decoy."""
        answer = self.ask(server, source, shellshock(command))
        assert answer.status == 200 and not answer.body.startswith(b"status: ok"), (answer, self.events(source))
        return answer.text

    @contextlib.contextmanager
    def connect_as(self, server, address):
        """Reach the balancer as any IPv6 address, by speaking the PROXY protocol from its own loopback."""
        port = PORTS[server][0]
        near, far = socket.socketpair()
        near.settimeout(client.TIMEOUT)
        with far:
            tunnel = subprocess.Popen([*self.balancer.ssh, "-W", f"127.0.0.1:{port}"], stdin=far, stdout=far)
        try:
            with client.Connection(near) as connection:
                connection.send(f"PROXY TCP6 {address} ::1 40000 {port}\r\n".encode())
                yield connection
        finally:
            tunnel.terminate()
            tunnel.wait()

    def events(self, text, action=None, server=None):
        """The web nodes' events in which text is a whole value, oldest first on each node."""
        nodes = self.groups[server] if server else self.web_nodes
        return [event for node in nodes for event in node.events(text, action)]

    def attacks(self, server, source, number=1):
        """Wait for a source's `diverted` and `refused` events, of which there must be this many."""

        def logged():
            events = [e for e in self.events(source, server=server) if e["event"]["action"] in ("diverted", "refused")]
            assert len(events) >= number, f"{source} has only these events: {events}"
            return events

        events = until(logged, "events")
        assert len(events) == number, events
        return events

    def diverted(self, server, source, number=1):
        events = self.attacks(server, source, number)
        assert [event["event"] for event in events if event["event"]["action"] != "diverted"] == []
        return events

    def node_of(self, event):
        return next(node for node in self.web_nodes if node.name == event["host"]["name"])

    def haproxy(self, *commands):
        return self.balancer.run("python3 -IS -c", RUNTIME_API, ";".join(commands)).strip()

    @contextlib.contextmanager
    def only(self, node):
        """Have the balancer send its pool's new connections to this node alone."""

        def weigh(others):
            backends = [name for name in self.haproxy("show backend").split() if name.split("-")[0] == node.server]
            commands = [
                f"set weight {backend}/{other.name} {1 if other is node else others}"
                for backend in backends
                for other in self.groups[node.server]
            ]
            assert self.haproxy(*commands) == ""

        try:
            weigh(0)
            yield node
        finally:
            weigh(1)

    def restart_server(self, node):
        node.run("systemctl daemon-reload")
        node.restart(node.program)
        until(lambda: node.host.socket("tcp://0.0.0.0:80").is_listening, f"{node} to listen")
        assert self.haproxy(f"set server {node.server}/{node.name} health up") == ""

    @contextlib.contextmanager
    def restarted(self, node, *changes):
        """Run a node's server with these changes (context managers) in force."""
        with contextlib.ExitStack() as undo:
            undo.callback(self.restart_server, node)
            for change in changes:
                undo.enter_context(change)
            self.restart_server(node)
            yield

    @contextlib.contextmanager
    def patient(self):
        with contextlib.ExitStack() as undo:
            for node in self.web_nodes:
                undo.enter_context(node.settings(**PATIENT))
            yield


def playbook(name, nodes, check=True, **variables):
    options = ["--limit", pattern(nodes), "-e", json.dumps(variables)]
    return run("ansible-playbook", f"playbooks/{name}", *options, check=check)


def apply_role(name, nodes, **variables):
    role = f"name=honeyfarm.deploy.{name}"
    return run("ansible", pattern(nodes), "-m", "import_role", "-a", role, "-e", json.dumps(variables))


def pattern(nodes):
    return ",".join(node.name for node in nodes)
