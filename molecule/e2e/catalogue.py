"""The probes and near misses of the catalogue entries."""

from dataclasses import dataclass

import yaml
from client import request
from lab_tools import CHECKOUT

SERVERS = ["nginx", "apache", "lighttpd"]
ENTRIES = [yaml.safe_load(path.read_text()) for path in sorted(CHECKOUT.glob("patches/*/cves/CVE-*.yml"))]
# The lab arms every entry that is not opt-in.
ARMED = [entry for entry in ENTRIES if not entry["opt_in"]]


@dataclass(frozen=True)
class Probe:
    server: str
    cve: str
    name: str
    request: bytes
    executes: bool
    decoy: dict
    stock: dict

    def __str__(self):
        return f"{self.server}-{self.cve}-{self.name.replace(' ', '_')}"

    @property
    def placement(self):
        return "remote" if self.executes else "local"

    def is_decoys(self, answer):
        return answer.status == self.decoy["status"] and self.decoy.get("contains", "") in answer.text

    def is_stock(self, answer):
        return answer.status == self.stock["status"] and not self.is_decoys(answer)


PROBES = [
    Probe(
        entry["server"],
        entry["id"],
        probe["name"],
        probe["request"].encode("latin-1"),
        probe.get("executes", False),
        probe["decoy"],
        probe["stock"],
    )
    for entry in ARMED
    for probe in entry["probes"]
]
SHELLSHOCK = "CVE-2014-6271"
# For tests that need just one attack on a server: it runs no program, is answered, and leaves the connection open.
USUAL_CVES = {"nginx": "CVE-2017-7529", "apache": "CVE-2021-41773", "lighttpd": "CVE-2018-19052"}


def probes_of(server):
    return [probe for probe in PROBES if probe.server == server]


def usual_probe(server):
    return next(probe for probe in probes_of(server) if probe.cve == USUAL_CVES[server] and not probe.executes)


def shellshock(command, **options):
    """A request whose answer's body is the output of a bash command in the decoy."""
    header = f"User-Agent: () {{ :;}}; echo; export PATH=/usr/bin:/bin; exec 2>&1; {command}; exit"
    return request("/cgi-bin/status", header, **options)
