"""Private keys outside the servers: in the node's own service, as the lab has them, and on a key host."""

import contextlib
import json
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
from catalogue import usual_probe
from client import PROTOCOLS, fresh_source, request
from clones import SEARCH, held_clone, search
from farm import PORTS, pattern
from keys import SITE_KEY, every_part, key_handles, key_in_server, new_pem, site_pem
from lab_tools import run
from load import steady_load
from stock import stock_server
from waiting import count, until

SERVICE = "honeyfarm-keys"
STORE = "/var/lib/honeyfarm-keys"
TRY_KEY = "/usr/libexec/honeyfarm/try-key"
HOST_KEY = "/etc/ssh/ssh_host_ed25519_key"
HANDSHAKES = count(60, 10_000)
WRITTEN_TO = ["/etc", "/home", "/opt", "/root", "/run", "/tmp", "/var/lib/honeyfarm-keys", "/var/log", "/var/tmp"]


def shake_hands(farm, server, times):
    def shake(number):
        return farm.ask(server, fresh_source(), request("/assets/none"), PROTOCOLS[1 + number % 3]).status

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(shake, range(times))) == {404}


def in_memory(node, pem, pids):
    found = search(node, every_part(pem) | {"configuration": [b"/var/www/html"]}, pids)
    assert found.pop("configuration", None), "the search cannot read the server"
    return set(found)


def on_disk(node, *pems):
    needles = [form for pem in pems for forms in every_part(pem).values() for form in forms if b"\n" not in form]
    command = "LC_ALL=C grep -rlsaF -D skip --exclude-dir={proc,sys,dev} -f -"
    return node.call(command, *count(WRITTEN_TO, ["/"]), stdin=b"\n".join(needles), timeout=900).stdout.decode().split()


def main_pid(node, unit):
    return int(node.run("systemctl show --value -pMainPID", unit))


def test_no_process_of_the_server_holds_any_part_of_the_key(farm, node):
    shake_hands(farm, node.server, HANDSHAKES)
    assert in_memory(node, site_pem(), node.server_processes(confined=False)) == set()


def test_the_same_search_finds_it_without_custody(farm, node):
    with farm.restarted(node, key_in_server(node)):
        shake_hands(farm, node.server, 3)
        assert "number" in in_memory(node, site_pem(), node.server_processes(confined=False))


def test_debians_own_server_needs_no_change(farm, node):
    with farm.restarted(node, stock_server(node)):
        maps = node.run(f"cat /proc/{main_pid(node, node.program)}/maps")
        assert "libhoneyfarm.so" not in maps and "ossl-modules/honeyfarm.so" in maps
        shake_hands(farm, node.server, 3)


def test_killing_the_service_costs_no_connection_and_no_handshake(farm, node, source):
    with (
        farm.connect(node.server, source, "tls1.3") as kept,
        steady_load("127.0.0.1", PORTS[node.server][1], tls=True),
    ):
        for _ in range(count(2, 20)):
            pid = until(lambda: main_pid(node, SERVICE), "the service")
            node.run("kill -KILL", pid)
            assert kept.ask(request()).status == 200
            shake_hands(farm, node.server, 4)
            assert main_pid(node, SERVICE) != pid


@pytest.mark.parametrize("server", ["nginx"])
class TestService:
    def test_it_is_confined_and_not_even_root_reads_its_keys(self, farm, node):
        shake_hands(farm, node.server, 3)
        pid = main_pid(node, SERVICE)
        status = dict(line.split(":\t", 1) for line in node.run(f"cat /proc/{pid}/status").splitlines())
        assert status["Uid"].split()[0] == node.run("id -u honeyfarm-keys").strip()
        assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
        # The kernel gives a process's files to root if it is not dumpable.
        assert node.run(f"stat -c %U /proc/{pid}/mem") == "root\n"
        assert len(set(node.run(f"readlink /proc/1/ns/net /proc/{pid}/ns/net").split())) == 2

        order = {"needles": {"key": [form.hex() for form in every_part(site_pem())["number"]]}, "pids": [pid]}
        whole = node.call("python3 -c", SEARCH.read_text(), stdin=json.dumps(order))
        assert b"Input/output error" in whole.stderr
        rest = SEARCH.read_text().replace("KERNEL_PAGES = {", 'KERNEL_PAGES = {"/secretmem (deleted)", ')
        assert json.loads(node.run("python3 -c", rest, stdin=json.dumps(order)))["found"] == []

    def test_it_signs_only_for_a_listed_user_with_the_handle_outside_decoys(self, farm, node, keep):
        text, folder = node.run("cat", SITE_KEY), keep(node.folder())
        (handle,) = key_handles.handles(text)
        forged = text.replace(handle.pem(), handle._replace(token=bytes(32)).pem())
        right, wrong = keep(node.file(f"{folder}/right", text)), keep(node.file(f"{folder}/wrong", forged))

        def outcome(prefix, file):
            result = node.call(f"{prefix} {TRY_KEY}", file)
            return (result.stdout + result.stderr).decode()

        assert outcome("setpriv --reuid www-data", right) == "the key signs\n"
        assert "no such key" in outcome("setpriv --reuid www-data", wrong)
        assert "hung up" in outcome("setpriv --reuid nobody", right)
        assert node.call("setpriv --reuid www-data --regid www-data --clear-groups ls", STORE).returncode != 0
        with held_clone(farm, node, "tls1.3") as clone:
            assert clone.search({"token": [handle.token[8:24]]}) == {}
            assert "not listening" in outcome(f"nsenter --net --target {clone.pid}", right)
        assert search(node, {"token": [handle.token[8:24]]}, [main_pid(node, "nginx")])

    def test_the_off_switch_leaves_tls_up(self, farm, node, keep):
        undo = keep(contextlib.ExitStack())
        undo.callback(node.await_pool)
        undo.callback(node.run, "honeyfarm on")
        node.run("honeyfarm off")
        shake_hands(farm, node.server, 3)


@pytest.mark.acceptance
def test_keys_move_to_a_key_host_rotate_and_come_back_under_load(farm, source, tmp_path, keep):
    node = farm.groups["nginx"][0]
    key_host, port = farm.groups["monitors"][0], PORTS[node.server][1]
    (tmp_path / "hosts.ini").write_text(f"[key_hosts]\n{key_host.name}\n")
    rotated = new_pem()
    pems = {SITE_KEY: rotated} | {f"/etc/ssl/private/test-{n}.pem": new_pem() for n in range(count(3, 500))}
    host_key = node.run("ssh-keygen -yf", HOST_KEY).split()[1]

    def play(*inventory, **variables):
        (tmp_path / "variables.json").write_text(json.dumps(variables))
        options = ["-i", "inventories/lab", *inventory, "-e", f"@{tmp_path}/variables.json"]
        output = run(
            "ansible-playbook",
            "molecule/e2e/key_custody.yml",
            "-v",
            "--diff",
            "-l",
            pattern([node, key_host]),
            *options,
        ).stdout
        assert rotated.decode().split("\n")[-3] not in output

    def logs_in():
        return run("ssh", "-o", "ControlPath=none", *node.ssh[1:], "true").returncode == 0

    def restore():
        if key_handles.mode_of(node.run("cat", SITE_KEY)) == "host":
            play(*with_key_host, key_custody_mode="off", webserver_certificates=[])
        node.run("rm -f /etc/ssl/private/test-*.pem")
        play()

    undo = keep(contextlib.ExitStack())
    undo.callback(restore)
    with_key_host = ("-i", tmp_path / "hosts.ini")
    certificates = [{"path": path, "certificate": pem.decode()} for path, pem in pems.items()]
    with farm.only(node), steady_load("127.0.0.1", port, tls=True):
        play(*with_key_host, key_custody_mode="host", key_custody_ssh=True, webserver_certificates=certificates)
        until(lambda: ssl.get_server_certificate(("127.0.0.1", port)).encode() in rotated, "the new certificate")
        shake_hands(farm, node.server, HANDSHAKES)
        for machine, unit in [(node, f"{SERVICE}-relay"), (key_host, f"{SERVICE}-host"), (key_host, SERVICE)]:
            machine.run("kill -KILL", main_pid(machine, unit))
            until(lambda machine=machine, unit=unit: main_pid(machine, unit), unit)
            shake_hands(farm, node.server, 3)

        assert on_disk(node, rotated, site_pem()) == []
        assert len(on_disk(key_host, rotated)) == 1
        pids = {*node.server_processes(confined=False), *map(int, node.run("pidof honeyfarm").split())}
        assert in_memory(node, rotated, pids) == set()
        probe = usual_probe(node.server)
        assert probe.is_decoys(farm.ask(node.server, source, probe.request, "tls1.3"))
        assert "PRIVATE KEY" not in node.run("cat", HOST_KEY) and logs_in()

        # With no certificate in the inventory, the keys can only come from the key host.
        play(*with_key_host, key_custody_mode="off", webserver_certificates=[])
        assert node.run_bytes("cat", *pems) == b"".join(pems.values())
        assert node.run("ssh-keygen -yf", HOST_KEY).split()[1] == host_key and logs_in()
        assert on_disk(key_host, rotated, site_pem()) == []
        assert node.call(f"ls -d {STORE} /etc/honeyfarm/keys; grep honeyfarm /etc/ssl/openssl.cnf").stdout == b""
        shake_hands(farm, node.server, 3)

    # Taking the keys back in restarts the server, while the pool's other node serves.
    with steady_load("127.0.0.1", port, tls=True):
        undo.close()
    assert in_memory(node, rotated, node.server_processes(confined=False)) == set()
    assert key_host.call(f"ls -d {STORE} /etc/honeyfarm/keys").stdout == b""
