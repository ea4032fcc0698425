"""Attacks that run programs move to a decoy host."""

import contextlib

import pytest
import traffic
from catalogue import SHELLSHOCK, shellshock, usual_probe
from certificates import installed, issue
from client import fresh_source, request
from clones import SONAME
from lab_tools import run
from waiting import until

cgi_servers = pytest.mark.parametrize("server", ["apache", "lighttpd"])
READ_NOTE = "cat /tmp/note 2>/dev/null || echo none"


def shell_on(farm, node, source, command):
    with farm.only(node):
        return farm.shell(node.server, source, command)


def host_of(farm, server, source, number=1):
    """The one decoy host that took this source's attacks."""
    (name,) = {event["honeyfarm"]["decoy_host"] for event in farm.diverted(server, source, number)}
    return name


@cgi_servers
def test_file_is_there_through_the_other_node_for_its_source_alone_until_the_timeout(farm, server, source, keep):
    first, second = farm.groups[server][:2]
    for node in (first, second):
        keep(node.armed(SHELLSHOCK, timeout=4))
    # The balancer takes the nodes in turn.
    farm.shell(server, source, "echo mine >/tmp/note")
    assert [farm.shell(server, source, READ_NOTE) for _ in farm.groups[server]] == ["mine\n"] * len(farm.groups[server])
    assert farm.shell(server, fresh_source(), READ_NOTE) == "none\n"
    events = farm.diverted(server, source, 1 + len(farm.groups[server]))
    assert {event["host"]["name"] for event in events} >= {first.name, second.name}
    assert len({event["honeyfarm"]["session"] for event in events}) == 1

    until(lambda: farm.decoy_host.events(source, "session-ended"), "the timeout")
    assert farm.shell(server, source, READ_NOTE) == "none\n"


@cgi_servers
def test_programs_run_on_the_decoy_host_and_never_on_the_web_node(farm, node, source, keep):
    connection = keep(farm.connect(node.server, source))
    connection.send(shellshock(f"exec -a {source} sleep 3"))
    assert until(lambda: farm.decoy_host.call("pgrep -f", f"^{source} ").stdout, "the program")
    assert node.call("pgrep -f", f"^{source} ").stdout == b""


def test_clones_from_several_servers_share_a_used_decoy(farm, source, keep):
    connections = [keep(farm.connect(server, source)) for server in ["apache", "lighttpd"] * 3]
    for number, connection in enumerate(connections):
        # Each waits for all, so that all six clones are alive at once.
        meet = f"mkdir -p /tmp/met/{number}; until [ $(ls /tmp/met | wc -l) = 6 ]; do sleep .05; done; echo met"
        connection.send(shellshock(meet))
    assert [connection.answer().text for connection in connections] == ["met\n"] * 6


@pytest.mark.parametrize("server", ["lighttpd"])
@pytest.mark.parametrize("how", ["killed", "hung", "full"])
def test_lost_decoy_host_gives_the_plain_patch_and_never_a_local_decoy(farm, node, source, how, keep):
    keep(node.settings(limits={"remote_wait": "1s"}))
    with traffic.ordinary(farm, node.server), farm.decoy_host.agent_out(how):
        assert farm.ask(node.server, source, shellshock("id")).text.startswith("status: ok")
        (event,) = farm.attacks(node.server, source)
        probe = usual_probe(node.server)
        assert probe.is_decoys(farm.ask(node.server, fresh_source(), probe.request))
    assert event["event"]["reason"] == ("pool-empty" if how == "full" else "decoy-host-unreachable")
    assert node.honeyfarm("sessions", "--source", source) == []
    node.await_decoy_hosts()


@pytest.fixture(scope="module")
def other_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    run("make", "-C", "runtime/lib", f"BUILD={folder}", "CFLAGS=-O0", folder / SONAME)
    return (folder / SONAME).read_bytes()


@cgi_servers
def test_restores_work_while_nodes_run_different_builds(farm, server, source, other_library, keep):
    old, new = farm.groups[server][:2]
    library = new.run("realpath", f"/usr/lib/x86_64-linux-gnu/{SONAME}").strip()
    program = f"/usr/sbin/{new.program}"
    # At the same paths: another compilation of the library, and a server of the same size that says something else.
    altered = new.run_bytes("cat", program).replace(b"404 Not Found", b"404 Not Here!")
    keep(farm.restarted(new, new.file(library, other_library), new.file(program, altered, "755")))

    shell_on(farm, old, source, "echo old >/tmp/note")
    shell_on(farm, new, source, "echo new >>/tmp/note")
    # As in the middle of an upgrade: the package is replaced, and the workers still run what was there.
    with old.file(library, other_library):
        assert shell_on(farm, old, source, READ_NOTE) == "old\nnew\n"
    for node, words in [(new, b"404 Not Here!"), (old, b"404 Not Found")]:
        with farm.only(node), farm.connect(server, source) as connection:
            probe = usual_probe(server)
            assert probe.is_decoys(connection.ask(probe.request))
            connection.send(request("/missing", "Connection: close"))
            assert connection.rest().startswith(b"HTTP/1.1 " + words)
    assert host_of(farm, server, source, 5) == farm.decoy_host.name


def source_of(farm, host):
    """Find a source that the lighttpd nodes send to this host, and that has no session."""
    node = farm.groups["lighttpd"][0]
    with farm.only(node), node.armed(SHELLSHOCK, timeout=1):
        for _ in range(40):
            source = fresh_source()
            farm.ask("lighttpd", source, shellshock("true"))
            if host_of(farm, "lighttpd", source) == host.name:
                until(lambda source=source: host.events(source, "session-ended"), "the session to end")
                return source
    raise AssertionError(f"no source goes to {host}")


class TestTwoDecoyHosts:
    @pytest.fixture(scope="class")
    @classmethod
    def hosts(cls, farm):
        """The lighttpd nodes get a second decoy host, which an nginx node plays for the while."""
        spare, first = farm.groups["nginx"][-1], farm.decoy_host
        addresses = {first: first.honeyfarm("status")["listen"], spare: f"{spare.address}:7443"}
        with contextlib.ExitStack() as undo:
            undo.enter_context(installed(spare, *issue(spare.name, "decoy-host")))
            undo.enter_context(spare.settings(listen=addresses[spare], decoy_hosts=[]))
            listed = [{"name": host.name, "address": address} for host, address in addresses.items()]
            for node in farm.groups["lighttpd"]:
                undo.enter_context(node.settings(decoy_hosts=listed, limits={"remote_wait": "3s"}))
                # The order in which a node lists them must not matter.
                listed = listed[::-1]
            yield {host.name: host for host in addresses}

    @pytest.fixture(autouse=True)
    def ready(self, farm, hosts):
        for node in farm.groups["lighttpd"]:
            node.await_decoy_hosts()

    def test_sources_spread_over_the_hosts_and_each_finds_its_own_from_any_node(self, farm, hosts):
        used, tries = set(), 1 + len(farm.groups["lighttpd"])
        for _ in range(40):
            source = fresh_source()
            farm.shell("lighttpd", source, f"echo {source} >/tmp/note")
            assert {farm.shell("lighttpd", source, READ_NOTE) for _ in range(tries - 1)} == {f"{source}\n"}
            used.add(host_of(farm, "lighttpd", source, tries))
            if used == hosts.keys():
                break
        assert used == hosts.keys()

    @pytest.mark.parametrize("how", ["killed", "hung", "full"])
    def test_next_host_is_used_and_keeps_the_source(self, farm, hosts, how):
        lost = next(host for host in hosts.values() if host is not farm.decoy_host)
        source = source_of(farm, lost)
        with lost.agent_out(how):
            farm.shell("lighttpd", source, "echo moved >/tmp/note")
        for node in farm.groups["lighttpd"]:
            node.await_decoy_hosts()
            assert shell_on(farm, node, source, READ_NOTE) == "moved\n"
        assert len(farm.decoy_host.events(source, "hosted")) == 1 + len(farm.groups["lighttpd"])
