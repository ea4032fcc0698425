"""What a clone holds: nothing of other clients, and no key."""

import contextlib

import pytest
from catalogue import SERVERS, USUAL_CVES
from client import PROTOCOLS
from clones import added_directives, held_clone, prefork, search, unredacted_library
from keys import key_in_server, private_key_needles, ticket_key_needles
from planting import crowded, earlier_visits
from waiting import count, until

# A freed buffer may be used again before the fork, so a control gets a few clones to find everything in.
CONTROL_CLONES = 8
# Clients must outlast a slow search. Debian turns Apache's tickets off; with them on there is one more key to lose.
DIRECTIVES = {
    # A process of Apache's closes its kept connections once all its threads are busy, or when it is a spare one.
    "apache": "SSLSessionTickets on\nRequestReadTimeout header=0 body=0\nKeepAliveTimeout 60\n"
    "<IfModule mpm_event_module>\nServerLimit 4\nStartServers 2\nThreadLimit 256\nThreadsPerChild 256\n"
    "MaxSpareThreads 1024\n</IfModule>",
    "lighttpd": "server.max-keep-alive-idle = 60",
}


@contextlib.contextmanager
def prepared(farm, server, *changes):
    """Yield a node that runs with these changes and has its pool to itself, and needles for its keys."""
    node = farm.groups[server][0]
    changes = [change(node) for change in (key_in_server, *changes)]
    if server in DIRECTIVES:
        changes.append(added_directives(node, DIRECTIVES[server]))
    with farm.only(node), farm.restarted(node, *changes):
        yield node, private_key_needles() | ticket_key_needles(node)


def search_images(farm, node, clone, folder, needles):
    (event,) = farm.attacks(node.server, clone.connection.address[0])
    images = f"{folder}/{event['event']['id']}"
    until(lambda: node.call(f"test -s {images}/inventory.img && ls {images}/pages-*").returncode == 0, "the images")
    found = search(node, needles | {"configuration": [b"/var/www/html"]}, paths=[images])
    assert found.pop("configuration", None), "the search cannot read the images"
    return found


@pytest.mark.parametrize("server", SERVERS, scope="class")
class TestRedacted:
    @pytest.fixture(scope="class")
    @classmethod
    def subject(cls, farm, server):
        """The same workers serve all of a server's cases, so they share the earlier requests."""
        with prepared(farm, server) as (node, keys):
            yield node, keys | earlier_visits(farm, server, count(16, 10_000))

    @pytest.mark.parametrize("protocol", PROTOCOLS)
    def test_local_clone_holds_no_secret(self, farm, subject, protocol):
        node, keys = subject
        with crowded(farm, node, protocol) as crowd, held_clone(farm, node, protocol) as clone:
            assert clone.search(crowd.needles() | keys) == {}

    @pytest.mark.parametrize("protocol", PROTOCOLS)
    def test_remote_clone_and_its_images_hold_no_secret(self, farm, subject, protocol, keep):
        node, keys = subject
        folder = keep(node.folder())
        keep(node.armed(USUAL_CVES[node.server], placement="remote"))
        keep(node.settings(keep_images=folder))
        with crowded(farm, node, protocol) as crowd, held_clone(farm, node, protocol, "remote") as clone:
            needles = crowd.needles() | keys
            assert clone.search(needles) == {}
        assert search_images(farm, node, clone, folder, needles) == {}

    def test_spare_clones_hold_no_secret(self, farm, subject):
        node, keys = subject
        with crowded(farm, node, "tls1.3") as crowd, held_clone(farm, node) as first:
            spares = until(lambda: len(found := node.spares()) == 2 and found, "a spare and its maker")
            needles = crowd.needles() | keys | {"first attacker": [first.connection.packed_address]}
            assert search(node, needles | {"configuration": [b"/var/www/html"]}, spares).keys() == {"configuration"}

    def test_clone_shares_no_memory_and_no_descriptor_with_the_node(self, farm, subject):
        node, _ = subject
        with crowded(farm, node, "tls1.3", requests=4, clients=4), held_clone(farm, node) as clone:
            maps = node.run(f"cat /proc/{clone.pid}/maps").splitlines()
            held = set(node.run(f"readlink /proc/{clone.pid}/fd/*").splitlines())
            not_unix = node.run("cat /proc/net/tcp /proc/net/tcp6 /proc/net/udp").split()
            workers = " ".join(f"/proc/{pid}/fd/*" for pid in node.server_processes(confined=False))
            theirs = node.call(f"readlink {workers}").stdout.decode().splitlines()
        assert maps and [line for line in maps if line.split()[1].endswith("s")] == []
        assert "/var/log" in " ".join(theirs)
        assert [name for name in held if name.startswith("socket:") and name[8:-1] in not_unix] == []
        assert {name for name in held.intersection(theirs) if not name.startswith("anon_inode:")} <= {"/dev/null"}


def test_prefork_clone_holds_no_secret(farm):
    with prepared(farm, "apache", prefork) as (node, keys):
        protocols = ["http", "tls1.3"]
        keys |= earlier_visits(farm, "apache", count(16, 10_000), protocols)
        for protocol in protocols:
            with (
                crowded(farm, node, protocol, clients=count(4, 200)) as crowd,
                held_clone(farm, node, protocol) as clone,
            ):
                assert clone.search(crowd.needles() | keys) == {}


@pytest.mark.parametrize("server", SERVERS, scope="class")
class TestUnredacted:
    """The same searches, on a library that is built not to redact."""

    @pytest.fixture(scope="class")
    @classmethod
    def subject(cls, farm, server):
        with prepared(farm, server, unredacted_library) as subject:
            yield subject

    @pytest.mark.parametrize("protocol", ["http", "tls1.3", "h2"])
    def test_search_finds_the_secrets(self, farm, subject, protocol):
        node, keys = subject
        places = ["url", "cookie", "password", "body"]
        missing = {f"{place} of {owner} clients" for place in places for owner in ["past", "connected"]}
        missing |= {"address of connected clients", "packed address", "private key", "ticket key"}
        missing |= {"connection key"} if protocol != "http" else set()
        for _ in range(CONTROL_CLONES):
            with crowded(farm, node, protocol, 32, 8) as crowd, held_clone(farm, node, protocol) as clone:
                missing -= clone.search(crowd.needles() | keys).keys()
            if not missing:
                break
        assert missing == set()
