"""Holding a clone alive, searching it, and running a server on another build of the library."""

import contextlib
from dataclasses import dataclass

from catalogue import usual_probe
from client import Connection, fresh_source
from lab_tools import CHECKOUT
from node import Node
from waiting import until

SEARCH = CHECKOUT / "plugins/module_utils/search_memory.py"
SONAME = "libhoneyfarm.so.0"
READ_MEMORY = """
import os, sys
sys.stdout.buffer.write(os.pread(os.open(f"/proc/{sys.argv[1]}/mem", os.O_RDONLY), 64, int(sys.argv[2])))
"""


def search(node, needles, pids=(), paths=()):
    """Return {label: [hit, ...]} for those labels of {label: [bytes, ...]} that are found."""
    order = {label: [needle.hex() for needle in forms] for label, forms in needles.items()}
    report = node.run_script(SEARCH, {"needles": order, "pids": list(pids), "paths": list(paths)})
    assert report["bytes"] > 0
    found = {}
    for hit in report["found"]:
        found.setdefault(hit.pop("label"), []).append(hit)
    return found


def read_memory(node, pid, address):
    """Return 64 bytes, or none if nothing is mapped there."""
    return node.call("python3 -IS -c", READ_MEMORY, pid, address).stdout


@dataclass
class Clone:
    host: Node
    pid: int
    connection: Connection

    def search(self, needles):
        """The attacker's own address must be there, or else the search is blind or has the wrong process."""
        found = search(self.host, needles | {"attacker": [self.connection.packed_address]}, [self.pid])
        assert found.pop("attacker", None), f"process {self.pid} on {self.host} is not this connection's clone"
        return found


@contextlib.contextmanager
def held_clone(farm, node, protocol="http", placement="local"):
    """Attack a node that has its pool to itself, and keep the clone alive. The CVE must have this placement."""
    probe, source = usual_probe(node.server), fresh_source()
    node.end_spares()
    with farm.connect(node.server, source, protocol) as connection:
        if protocol == "h2":
            # Such a clone ends with its one answer. It is caught earlier, when it is redacted and waits for a decoy.
            with node.agent_out("hung"):
                before = node.server_processes(confined=False)
                connection.send(probe.request)
                yield Clone(node, the_one(lambda: waiting_clones(node, before)), connection)
            assert probe.is_decoys(connection.answer()), farm.attacks(node.server, source)
        else:
            host = node if placement == "local" else farm.decoy_host
            before = host.server_processes(confined=True)
            assert probe.is_decoys(connection.ask(probe.request)), farm.attacks(node.server, source)
            yield Clone(host, the_one(lambda: host.server_processes(confined=True) - before), connection)


def waiting_clones(node, before):
    """The sleeping children of new processes. A clone's parent is its keeper."""
    rows = [row.split() for row in node.run("ps -o pid=,ppid=,state= -C", node.program).splitlines()]
    new = {int(pid) for pid, _, _ in rows} - before
    return {int(pid) for pid, parent, state in rows if int(parent) in new and state == "S"}


def the_one(find):
    def check():
        pids = find()
        assert len(pids) == 1, f"there is not one new clone: {pids}"
        return pids.pop()

    return until(check, "the clone", timeout=4)


def unit_environment(node, name, value):
    drop_in = f"/run/systemd/system/{node.program}.service.d/test-{name}.conf"
    return node.file(drop_in, f"[Service]\nEnvironment={name}={value}\n")


@contextlib.contextmanager
def unredacted_library(node):
    """A change for Farm.restarted. The packaged library stays where it is."""
    with (
        node.folder() as folder,
        node.file(f"{folder}/{SONAME}", (CHECKOUT / "build/unredacted" / SONAME).read_bytes()),
        unit_environment(node, "LD_LIBRARY_PATH", folder),
    ):
        yield


@contextlib.contextmanager
def prefork(node):
    """A change for Farm.restarted."""
    try:
        node.run("a2dismod mpm_event cgid && a2enmod mpm_prefork cgi")
        yield
    finally:
        node.run("a2dismod mpm_prefork cgi; a2enmod mpm_event cgid")


def added_directives(node, text):
    """A change for Farm.restarted: more configuration, which for nginx goes into the http block."""
    path = f"/etc/{node.program}/{node.program}.conf"
    old = node.run("cat", path).rstrip()
    new = f"{old[:-1]}{text}\n}}\n" if node.server == "nginx" else f"{old}\n{text}\n"
    return node.file(path, new, mode="600")
