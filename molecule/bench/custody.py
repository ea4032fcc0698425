"""What the node's own key service costs, and how soon handshakes resume when it is killed."""

import contextlib
import time

from client import fresh_source
from figures import Figure
from keys import SITE_KEY, key_handles, new_pem, site_pem
from sides import SERVER_CORE, Load, Variant, compare

KEPT, FRESH = "keep-alive", "a handshake each"
TARGETS = {KEPT: 0.991, FRESH: 0.8}
RESUME_MS = 1000
SERVICE = "honeyfarm-keys"


@contextlib.contextmanager
def service_on_the_servers_core(node):
    """Or else custody would have the use of a core that the other side lacks."""
    with contextlib.ExitStack() as undo:
        restart = f"systemctl daemon-reload && systemctl restart {SERVICE}"
        undo.callback(node.run, restart)
        drop_in = f"/run/systemd/system/{SERVICE}.service.d/bench.conf"
        undo.enter_context(node.file(drop_in, f"[Service]\nCPUAffinity={SERVER_CORE}\n"))
        node.run(restart)
        yield


def throughput(node, kind, pem, names, rounds):
    handle, stored = key_handles.split(pem.decode(), key_handles.SOCKETS["local"])
    ((key, file),) = stored.items()
    variants = {"own key": Variant(files={SITE_KEY: pem}), "custody": Variant(files={SITE_KEY: handle})}
    loads = {f"{kind}, {name}": Load("/", tls=True, keep_alive=name == KEPT) for name in names}
    with node.file(f"/var/lib/honeyfarm-keys/{key}.pem", file):
        # The times of CPU would leave out the service's.
        figures = [figure for figure in compare(node, variants, loads, rounds) if "CPU" not in figure.name]
    for figure in figures:
        if "custody /" in figure.name:
            figure.at_least = TARGETS[KEPT if KEPT in figure.name else FRESH]
    return figures


def resumption(farm, node):
    """Milliseconds from before the command that kills the service to the end of the next handshake."""
    farm.connect(node.server, fresh_source(), "tls1.3").socket.close()
    pid = node.run("systemctl show --value -pMainPID", SERVICE).strip()
    start = time.perf_counter()
    node.run("kill -KILL", pid)
    with farm.connect(node.server, fresh_source(), "tls1.3"):
        return (time.perf_counter() - start) * 1000


def measure(farm, server, rounds):
    node = farm.groups[server][0]
    # All servers share the provider and the service. The fastest shows their cost most.
    if server == "nginx":
        with service_on_the_servers_core(node):
            yield from throughput(node, "RSA-2048", site_pem(), [KEPT, FRESH], rounds)
            yield from throughput(node, "P-256", new_pem(), [FRESH], rounds)
    with farm.only(node):
        samples = [resumption(farm, node) for _ in range(rounds)]
    yield Figure("first handshake after a kill", "ms", samples, at_most=RESUME_MS, worst=True)
