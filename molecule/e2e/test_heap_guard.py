"""The heap guard on the three servers, against the bugs of buggy/bugs.h."""

import contextlib
import json
import os
from datetime import datetime

import pytest
from catalogue import SERVERS
from client import fresh_source, request
from farm import apply_role
from server_modules import build, loading
from waiting import count, until

CLAIMED = 64 * 1024
RECORD = b"r" * 64
POLICY = "/run/honeyfarm-heap/policy"
# A signature would block the second attack, and so hide what the guard does.
SETTINGS = {"heap_guard": {"sampling": 0.04, "lifetime": "10m"}, "signatures": {"mode": "off"}}
SCRATCH_NGINX = """
load_module /usr/lib/nginx/mod_buggy.so;
daemon off; pid {folder}/pid; error_log stderr; user www-data;
events {{}}
http {{ access_log off; server {{ listen 127.0.0.1:18080; }} }}
"""
EMPTY_REPORT = """
import contextlib, socket, struct, sys
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as agent, contextlib.suppress(ConnectionError):
    agent.connect("/run/honeyfarm-heap/reports")
    agent.send(struct.pack("I20x16s13408x", 1, sys.argv[1].encode()))
    agent.recv(1)
"""


class Pair:
    """Two nodes of one server. Patches outlive a run, so each run's module has a build id of its own."""

    def __init__(self, farm, server):
        self.farm, self.server = farm, server
        self.attacked, self.other = farm.groups[server][:2]

    def connect(self):
        return self.farm.connect(self.server, fresh_source())

    def ask(self, raw):
        return self.farm.ask(self.server, fresh_source(), raw)

    def await_serving(self):
        until(lambda: self.ask(request()).status == 200, "the server")

    def flood(self, raw, number):
        """Return the distinct answers to so many attacks."""
        answers = set()
        for start in range(0, number, 50):
            with self.connect() as connection:
                for _ in range(min(50, number - start)):
                    answer = connection.ask(raw)
                    answers.add((answer.status, answer.body))
        return answers


class Overflows:
    """A node's events from now on."""

    def __init__(self, node):
        self.node, self.earlier = node, len(node.events("heap-overflow"))

    def __call__(self):
        return self.node.events("heap-overflow")[self.earlier :]

    def details(self):
        return [event["honeyfarm"]["heap"] for event in self()]

    def absorbing(self):
        """The event of the patch that has room for the whole attack."""
        return next((event for event in self() if event["honeyfarm"]["heap"].get("padding", 0) >= CLAIMED - 64), None)


@pytest.fixture(scope="module")
def pairs(farm):
    made = {}
    with contextlib.ExitStack() as undo:

        def pair_of(server):
            if server not in made:
                pair = Pair(farm, server)
                module = build(pair.attacked, "buggy", "-O2", f"-Wl,--build-id=0x{os.urandom(20).hex()}")
                for node in (pair.attacked, pair.other):
                    undo.enter_context(node.settings(**SETTINGS))
                    undo.enter_context(farm.restarted(node, *loading(node, "buggy", module)))
                made[server] = pair
            return made[server]

        yield pair_of


def attack(heap, access, size=CLAIMED):
    return request(f"/buggy/{heap}/{access}?{size}")


def harmless(access):
    return 200, RECORD.ljust(CLAIMED, b"\0") if access == "read" else b"intact"


def has_patch(node, context, padding):
    """Whether the node's programs have been given it."""
    return int(context, 16).to_bytes(8, "little") + padding.to_bytes(8, "little") in node.run_bytes("cat", POLICY)


@pytest.mark.parametrize("server", SERVERS)
def test_switched_off_the_same_over_read_leaks(farm, pairs, server, keep):
    pair = pairs(server)
    node = keep(farm.only(pair.other))
    overflows = Overflows(node)
    pair.await_serving()
    try:
        node.run("honeyfarm off")
        answer = pair.ask(attack("malloc" if server == "lighttpd" else "pool", "read", 512))
    finally:
        node.run("honeyfarm on")
        node.await_pool()
    assert answer.body.startswith(RECORD) and any(answer.body[len(RECORD) :])
    assert overflows() == []


@pytest.mark.parametrize(
    ("server", "heap", "access"),
    [
        (server, heap, access)
        for server in SERVERS
        for heap in ("malloc", "pool")[: 1 if server == "lighttpd" else 2]
        for access in ("read", "write")
    ],
)
def test_an_unknown_overflow_is_found_and_patched_on_every_node(farm, pairs, server, heap, access, record_property):
    pair, raw = pairs(server), attack(heap, access)
    overflows, elsewhere = Overflows(pair.attacked), Overflows(pair.other)
    with farm.only(pair.attacked):
        pair.await_serving()
        # Honest use of the same context comes first, so the attack is not its first allocation.
        assert {status for status, _ in pair.flood(attack(heap, access, 64), 50)} == {200}
        assert overflows() == []
        attacks = noticed = 0
        while not (patched := overflows.absorbing()):
            attacks += 1
            assert attacks <= 4, overflows.details()
            known = len(overflows())
            pair.ask(raw)
            with contextlib.suppress(AssertionError):
                until(lambda known=known: len(overflows()) > known, "an event", timeout=10)
                noticed = noticed or attacks
            pair.await_serving()
        record_property("attacks until noticed and patched", (noticed, attacks))

        details = patched["honeyfarm"]["heap"]
        assert (details["access"], details["survived"], details["connections_lost"]) == (access, True, 0)
        callers = [line.split("+")[0] for line in details["allocation_stack"]]
        assert callers[:2] == ["make_record", "echo_record" if access == "read" else "store_record"]
        assert any(line.startswith(callers[1]) for line in details["fault_stack"])
        for each in overflows.details():
            assert (each["connections_lost"] == 0) == each["survived"]
            assert not any(data in json.dumps(each) for data in ("rrrr", "wwww", "secret", "/buggy/"))

        until(lambda: has_patch(pair.other, details["context"], details["padding"]), "the patch to spread")
        delay = (
            float(pair.other.run("date +%s.%N -r", POLICY)) - datetime.fromisoformat(patched["@timestamp"]).timestamp()
        )
        record_property("seconds until the other node is immune", delay)
        assert delay < 5

        overflows = Overflows(pair.attacked)
        assert pair.flood(raw, count(100, 10_000)) == {harmless(access)}
    with farm.only(pair.other):
        assert pair.flood(raw, 20) == {harmless(access)}
    assert overflows() == elsewhere() == []


def test_a_patch_from_a_saved_request_can_be_installed_listed_and_revoked(pairs, keep):
    pair = pairs("nginx")
    node = pair.attacked
    folder = keep(node.folder())
    keep(node.file(f"{folder}/nginx.conf", SCRATCH_NGINX.format(folder=folder)))
    keep(node.file(f"{folder}/attack", attack("pool", "write", 200_000)))
    learn = f"honeyfarm heap learn --json --port 18080 --request {folder}/attack -- nginx -c {folder}/nginx.conf"
    node.run(f"{learn} >{folder}/patches && honeyfarm heap install {folder}/patches")
    (patch,) = json.loads(node.run("cat", f"{folder}/patches"))
    context = patch["context"]
    assert (patch["padding"], patch["stack"][1].split("+")[0]) == (256 * 1024, "store_record")

    until(lambda: has_patch(pair.other, context, patch["padding"]), "the patch to spread")
    assert pair.other.honeyfarm("heap", "show", context) == patch | {"lapsed": False}
    overflows = [Overflows(node), Overflows(pair.other)]
    assert pair.flood(attack("pool", "write", 200_000), 100) == {harmless("write")}
    assert [each() for each in overflows] == [[], []]

    pair.other.run("honeyfarm heap revoke", context)
    until(lambda: not has_patch(node, context, patch["padding"]), "the patch to go")


def test_only_listed_users_can_report(farm, keep):
    node = farm.groups["nginx"][1]
    overflows = Overflows(node)

    def report_as(user, program):
        node.run(f"runuser -u {user} -- python3 -IS -c", EMPTY_REPORT, program)

    report_as("nobody", "unlisted")
    keep(node.settings(heap_guard={"users": ["daemon"]}))
    report_as("daemon", "listed")
    assert [each["program"] for each in until(overflows.details, "the event")] == ["listed"]


@pytest.mark.acceptance
def test_the_role_takes_the_guard_out_and_puts_it_back(farm):
    node = farm.groups["lighttpd"][1]

    def is_guarded():
        return "libhoneyfarm-heap" in node.run("cat /proc/$(systemctl show --value -pMainPID lighttpd)/maps")

    assert is_guarded()
    try:
        apply_role("heap_guard", [node], heap_guard_enabled="no")
        assert not is_guarded()
    finally:
        apply_role("heap_guard", [node])
    assert is_guarded()
