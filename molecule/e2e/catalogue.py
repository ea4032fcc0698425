"""The probes and near misses of the catalogue entries."""

from dataclasses import dataclass

import yaml
from ansible_collections.honeyfarm.deploy.plugins.module_utils import probing
from client import Answer, request
from lab_tools import CHECKOUT

SERVERS = ["nginx", "apache", "lighttpd"]
ENTRIES = [yaml.safe_load(path.read_text()) for path in sorted(CHECKOUT.glob("patches/*/cves/CVE-*.yml"))]
# The lab arms every entry that is not opt-in.
ARMED = [entry for entry in ENTRIES if not entry["opt_in"]]
PERSONAS = {
    server: yaml.safe_load((CHECKOUT / "patches" / package / "personas.yml").read_text())
    for server, package in zip(SERVERS, ["nginx", "apache2", "lighttpd"], strict=True)
}
BAITS = {"path": {"paths": ["/bait/"]}, "port": {"ports": [443]}}
# A connection that is silent and open for this many seconds hangs.
HANG = 1


@dataclass(frozen=True)
class Probe:
    """A probe, or with no answers a near miss."""

    server: str
    cve: str
    request: bytes
    name: str = "near miss"
    executes: bool = False
    port: str | None = None
    after: str | None = None
    decoy: dict | None = None
    stock: dict | None = None

    @classmethod
    def of(cls, entry, given):
        fields = dict(given) if isinstance(given, dict) else {"request": given}
        text = fields.pop("request").replace("{padding}", "A" * fields.pop("padding", 0))
        return cls(entry["server"], entry["id"], text.encode("latin-1"), **fields)

    def connect(self, farm, source, protocol="http"):
        if self.port == "tls":
            return farm.connect_bare(self.server, source)
        return farm.connect(self.server, source, protocol)

    def send(self, connection):
        if self.after == "tls-hello":
            probing.exchange_hellos(connection.socket, "localhost")
            connection.send(self.request)
            try:
                return Answer(None, {}, probing.record(connection.socket))
            except ConnectionResetError:
                return Answer(None, {}, b"")
        if not (self.decoy or {}).get("hangs"):
            return connection.ask(self.request)
        connection.socket.settimeout(HANG)
        try:
            return connection.ask(self.request)
        except TimeoutError:
            return Answer(None, {}, b"", hangs=True)

    def ask(self, farm, source):
        with self.connect(farm, source) as connection:
            return self.send(connection)

    def __str__(self):
        return f"{self.server}-{self.cve}-{self.name.replace(' ', '_')}"

    @property
    def placement(self):
        return "remote" if self.executes else "local"

    def is_decoys(self, answer):
        expected = (self.decoy["status"], self.decoy.get("hangs", False))
        return (answer.status, answer.hangs) == expected and self.decoy.get("contains", "") in answer.text

    def is_stock(self, answer):
        return answer.status == self.stock["status"] and not self.is_decoys(answer)


ALL_PROBES = [Probe.of(entry, probe) for entry in ENTRIES for probe in entry["probes"]]
NEAR_MISSES = [Probe.of(entry, miss) for entry in ENTRIES for miss in entry["near_misses"]]
# The HTTP requests that the lab diverts as it is.
PROBES = [probe for probe in (Probe.of(entry, each) for entry in ARMED for each in entry["probes"]) if not probe.port]
SHELLSHOCK = "CVE-2014-6271"
# For tests that need just one attack on a server: it runs no program, is answered, and leaves the connection open.
USUAL_CVES = {"nginx": "CVE-2017-7529", "apache": "CVE-2021-41773", "lighttpd": "CVE-2018-19052"}


def probes_of(server, among=PROBES):
    return [probe for probe in among if probe.server == server]


def armed_cves(server):
    return {entry["id"] for entry in ARMED if entry["server"] == server}


def all_rules(server, **settings):
    """The agent's settings for every CVE of a server, each opt-in one bound to its bait."""
    entries = [entry for entry in ENTRIES if entry["server"] == server]
    return {entry["id"]: {"timeout": 60} | BAITS.get(entry.get("bait"), {}) | settings for entry in entries}


def usual_probe(server):
    return next(probe for probe in probes_of(server) if probe.cve == USUAL_CVES[server] and not probe.executes)


def shellshock(command, **options):
    """A request whose answer's body is the output of a bash command in the decoy."""
    header = f"User-Agent: () {{ :;}}; echo; export PATH=/usr/bin:/bin; exec 2>&1; {command}; exit"
    return request("/cgi-bin/status", header, **options)
