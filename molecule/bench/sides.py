"""Compare variants of a node's server. Copies of it run side by side, and take the load in turn, in short slices."""

import contextlib
import os
import random
import re
import shlex
import statistics
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from figures import Figure, differences, ratios
from lab_tools import run
from stock import unpack_stock
from timing import compile_c
from waiting import until

SLICES, SLICE_MS = 15, 15
CONTROL = "control"
COMMANDS = {
    "nginx": "exec nginx -g 'daemon off;'",
    "apache": ". /etc/apache2/envvars; install -d -o www-data $APACHE_RUN_DIR/socks; exec apache2 -DFOREGROUND",
    "lighttpd": "exec lighttpd -D -f /etc/lighttpd/lighttpd.conf",
}
# What a copy must not share with the node's own server, besides its logs.
PRIVATE_FOLDERS = {"nginx": ["/var/lib/nginx"], "apache": ["/run/apache2"], "lighttpd": []}
# The copies share one core, so that they are the limit and not the client, which has another.
CLIENT_CORE, SERVER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


@dataclass
class Variant:
    """How a copy differs from the node's own server."""

    stock: bool = False
    # Changes the text of the main configuration file.
    edit: Callable = str
    # What the copy sees at these paths, which must exist: {path: content}, "source:path", and empty folders.
    files: dict = field(default_factory=dict)
    binds: list = field(default_factory=list)
    empty: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)
    # Given the node and the running copy's unit, asserts that the variant is in force.
    check: Callable = lambda node, unit: None


@dataclass
class Load:
    path: str
    tls: bool = False
    keep_alive: bool = True
    headers: tuple = ()
    body: str = ""
    connections: int = 8

    def request(self):
        lines = [f"{'POST' if self.body else 'GET'} {self.path} HTTP/1.1", "Host: localhost", *self.headers]
        lines += [f"Content-Length: {len(self.body.encode())}"] if self.body else []
        lines += [] if self.keep_alive else ["Connection: close"]
        return "\r\n".join([*lines, "", self.body])


def answers(url):
    with contextlib.suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read()


class Copy:
    """One variant, on the usual ports plus an offset. It takes no PROXY protocol: a balancer would hide any cost."""

    def __init__(self, node, folder, number, variant):
        self.node, self.variant, self.unit = node, variant, f"bench-server-{number}"
        self.offset = 20000 + 100 * number
        main = f"/etc/{node.program}/{node.program}.conf"
        binds = variant.binds + (unpack_stock(node, f"{folder}/{number}") if variant.stock else [])
        files = {main: self.moved(variant.edit(node.run("cat", main))), **variant.files}
        for serial, (path, content) in enumerate(files.items()):
            node.run(f"cat >{folder}/{number}-{serial}", stdin=content)
            binds.append(f"{folder}/{number}-{serial}:{path}")
        private = [f"/var/log/{node.program}", *PRIVATE_FOLDERS[node.server], *variant.empty]
        self.command = shlex.join(
            [
                *("systemd-run", "--quiet", "--collect", f"--unit={self.unit}", "--expand-environment=no"),
                *("-pLimitNOFILE=16384", f"-pCPUAffinity={SERVER_CORE}", f"-pBindReadOnlyPaths={' '.join(binds)}"),
                f"-pTemporaryFileSystem={' '.join(f'{path}:mode=0777' for path in private)}",
                *(f"--setenv={name}={value}" for name, value in variant.environment.items()),
                *("sh", "-c", COMMANDS[node.server]),
            ]
        )

    def moved(self, text):
        program = self.node.program
        text = re.sub(r'(?<=[: ])(80|443|8080)(?=[;">\s])', lambda port: str(int(port[0]) + self.offset), text)
        text = re.sub(r"(listen .*) proxy_protocol", r"\1", text)
        # Two workers on one core would share the connections differently in each round.
        text = re.sub(r"worker_processes \w+", "worker_processes 1", text)
        text = text.replace('hap-PROXY = "enable"', 'hap-PROXY = "disable"')
        return text.replace(f"/run/{program}.pid", f"/var/log/{program}/pid")

    def await_serving(self):
        url = f"http://{self.node.address}:{80 + self.offset}/"
        until(lambda: answers(url), f"the copy to serve: see `journalctl -u {self.unit}` on {self.node}")

    def check(self):
        maps = self.node.run(f"cat /proc/$(systemctl show --value -pMainPID {self.unit})/maps")
        assert ("libhoneyfarm" in maps) != self.variant.stock, "the wrong build is running"
        self.variant.check(self.node, self.unit)


def cpu_microseconds(node, copies):
    """What each copy's processes have used. The second folder is that of a host with both versions of cgroups."""
    files = " ".join(f"{{.,unified}}/system.slice/{copy.unit}.service/cpu.stat" for copy in copies)
    found = re.findall(r"usage_usec (\d+)", node.run(f"cd /sys/fs/cgroup; grep -hs usage_usec {files}; :"))
    return [int(number) for number, _ in zip(found, copies, strict=True)]


def drive(client, node, copies, load, slices):
    """Return each copy's answers a second, and its mean microseconds of CPU for one."""
    ports = [(443 if load.tls else 80) + copy.offset for copy in copies]
    arguments = [node.address, "https" if load.tls else "http", load.connections, slices, SLICE_MS, *ports]
    before = cpu_microseconds(node, copies)
    output = run("taskset", "--cpu-list", CLIENT_CORE, client, *arguments, stdin=load.request()).stdout
    used = differences(cpu_microseconds(node, copies), before)
    rows = [line.split() for line in output.splitlines()]
    slices_of = [[(int(count), float(seconds)) for at, count, seconds in rows if at == str(port)] for port in ports]
    rates = [[count / seconds for count, seconds in own] for own in slices_of]
    # The machine's own speed drifts, so a slice is compared with the first copy's slice of the same turn.
    return [
        (statistics.median(rates[0]) * statistics.median(ratios(rate, rates[0])), cpu / sum(count for count, _ in own))
        for rate, own, cpu in zip(rates, slices_of, used, strict=True)
    ]


@contextlib.contextmanager
def running(node, copies):
    try:
        node.run(" && ".join(copy.command for copy in random.sample(copies, len(copies))))
        for copy in copies:
            copy.await_serving()
        yield
    finally:
        node.call("systemctl stop", *(copy.unit for copy in copies))


def sample(node, variants, loads, rounds):
    """Return {load: {variant: (rates, CPU times)}}, with one of each a round."""
    results = {name: [] for name in loads}
    with node.folder() as folder, tempfile.TemporaryDirectory() as local:
        client = Path(local, "slices")
        client.write_bytes(compile_c("slices.c", "-lssl"))
        client.chmod(0o755)
        copies = [Copy(node, folder, number, variant) for number, variant in enumerate(variants.values())]
        for number in range(rounds):
            # Each round has new servers, since one start's memory layout can be luckier than another's.
            with running(node, copies):
                for name, load in loads.items():
                    drive(client, node, copies, load, slices=2)
                    results[name].append(drive(client, node, copies, load, SLICES))
                for copy in copies if number == 0 else []:
                    copy.check()
    return {
        name: {variant: tuple(zip(*(row[i] for row in rows), strict=True)) for i, variant in enumerate(variants)}
        for name, rows in results.items()
    }


def compare(node, variants, loads, rounds, at_least=None):
    """Yield figures for {name: Variant} against the first, under {name: Load}. at_least may be {name: target}."""
    reference, *others = variants
    targets = at_least if isinstance(at_least, dict) else dict.fromkeys(others, at_least)
    for load, sides in sample(node, variants | {CONTROL: variants[reference]}, loads, rounds).items():
        rates, times = sides[reference]
        yield Figure(f"{load}: {reference}", "requests/s", list(rates))
        for name in others:
            yield Figure(
                f"{load}: {name} / {reference}", "×", ratios(sides[name][0], rates), at_least=targets.get(name)
            )
            yield Figure(f"{load}: CPU a request, {name} / {reference}", "×", ratios(sides[name][1], times))
        yield Figure(f"{load}: {reference} / {reference} (control)", "×", ratios(sides[CONTROL][0], rates))
