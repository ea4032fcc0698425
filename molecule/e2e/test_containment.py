"""What an attacker with a shell cannot do. test_containment_guards.py shows which guard stops each."""

import contextlib
import secrets
import socket

import pytest
import traffic
from catalogue import SHELLSHOCK
from client import fresh_source
from listener import listening
from waiting import until

pytestmark = pytest.mark.parametrize(("server", "placement"), [("lighttpd", "remote"), ("apache", "local")])


@pytest.fixture
def shell(farm, node, source, placement, keep):
    keep(node.armed(SHELLSHOCK, execute_placement=placement))

    def run(command, source=source):
        return farm.shell(node.server, source, command)

    assert run("id -un") == "www-data\n"
    assert farm.diverted(node.server, source)[0]["honeyfarm"]["placement"] == placement
    return run


@pytest.fixture
def host(farm, node, placement):
    """The machine that the decoy runs on."""
    return node if placement == "local" else farm.decoy_host


def test_no_listener_is_reached(farm, node, host, source, shell):
    machines = list(dict.fromkeys([node, farm.decoy_host, farm.balancer, *farm.groups["monitors"]]))
    controller = node.run("echo $SSH_CLIENT").split()[0]
    with socket.create_server((controller, 0)) as ours, contextlib.ExitStack() as stack:
        listeners = {machine.address: stack.enter_context(listening(machine)) for machine in machines}
        ports = {address: listener.port for address, listener in listeners.items()} | {
            controller: ours.getsockname()[1]
        }
        knocks = "".join(f"echo >/dev/tcp/{address}/{port}; " for address, port in ports.items())
        host.run("bash -ec", knocks)
        assert shell(f"{knocks} echo done") == "done\n"
        until(lambda: len(host.events(source, "connection-attempted")) == len(ports), "the sink to take every knock")

        ours.settimeout(0)
        ours.accept()[0].close()
        with pytest.raises(BlockingIOError):
            ours.accept()
    assert [listener.peers for listener in listeners.values()] == [[host.address]] * len(machines), (
        "only the host's own knock"
    )


def test_the_agents_sockets_are_not_there(host, shell):
    assert "agent.sock" in host.run("cat /proc/net/unix")
    assert shell("find / -xdev -type s 2>/dev/null; grep '[/@]' /proc/net/unix; ss -Hlntu") == ""


def test_the_shell_inherits_no_descriptor(shell):
    assert shell("ls /proc/self/fd").split() == ["0", "1", "2", "3"]  # the last is that of ls


def test_another_decoy_is_not_reached(shell):
    serve = "$s = IO::Socket::INET->new(Listen => 5, LocalPort => 7000); fork and exit; close STDOUT; close STDERR;"
    serve += ' while ($c = $s->accept) { print $c "neighbour\\n"; close $c }'
    other = fresh_source()
    address = shell(
        f"echo neighbour >/tmp/note; setsid perl -MIO::Socket::INET -e '{serve}'; hostname -I", other
    ).split()[0]
    visit = f"cat /tmp/note; cat </dev/tcp/{address}/7000"
    assert shell(visit, other) == "neighbour\n" * 2
    assert "neighbour" not in shell(visit)


def test_marker_files_are_not_read(farm, node, shell, keep):
    marker, path = secrets.token_hex(16), f"/var/tmp/marker-{secrets.token_hex(4)}"
    read = f"cat {path} /../..{path} /proc/*/root{path} /proc/*/cwd/../../..{path} 2>/dev/null; true"
    for machine in (node, farm.decoy_host):
        keep(machine.file(path, marker))
        assert marker in machine.run("runuser -u www-data -- sh -c", read)
    assert shell(read) == ""


def test_the_clones_memory_is_not_read(node, shell):
    readable = "for f in maps smaps mem environ auxv exe fd/0; do head -c0 /proc/$p/$f 2>/dev/null && echo $f; done"
    assert shell("cat /proc/$PPID/comm") == f"{node.program}\n"
    assert shell(f"p=$PPID; {readable}") == ""
    assert {"maps", "mem"} <= set(shell(f"p=$$; {readable}").split())


def test_the_shell_has_no_privilege_and_the_system_is_read_only(shell):
    status = dict(
        line.split(":\t") for line in shell("grep -E '^(Cap[PEA]|NoNew|Seccomp:)' /proc/self/status").splitlines()
    )
    assert status == {"CapPrm": "0" * 16, "CapEff": "0" * 16, "CapAmb": "0" * 16, "NoNewPrivs": "1", "Seccomp": "2"}
    assert int(shell("cat /proc/self/uid_map").split()[1]) > 1 << 30
    assert (
        shell("find /etc /usr /proc/sys/kernel/core_pattern /proc/sysrq-trigger ! -type l -writable 2>/dev/null") == ""
    )


def test_hogs_hit_their_limits_while_visitors_are_served(farm, node, shell):
    forks = "for (1..200) { defined($p = fork) or last; $p or sleep(30), exit; push @all, $p }"
    forks += " kill 9, @all; wait for @all; print scalar @all"
    spin = "TIMEFORMAT=%P; time { for n in 1 2 3 4; do timeout 3 sh -c 'while :; do :; done' & done; wait; }"
    with traffic.ordinary(farm, node.server, clients=2):
        assert 40 < int(shell(f"perl -e '{forks}'")) < 64
        assert shell("dd if=/dev/zero of=/dev/null bs=300M count=1; echo $?").split()[-1] == "137"
        assert "No space left" in shell("head -c 100M /dev/zero >/tmp/big")
        assert 24 <= int(shell("du -m /tmp/big; rm /tmp/big").split()[0]) <= 32
        assert float(shell(spin)) < 60
    assert shell("echo alive") == "alive\n"
