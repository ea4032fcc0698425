"""Ordinary requests a second, against Debian's own package on the same node with the same configuration."""

import contextlib
import functools
import re
import urllib.request

from figures import Figure, interleave, ratios
from lab_tools import CHECKOUT, run
from waiting import until

PAGES = {"static": "/", "CGI": "/cgi-bin/status", "PHP": "/info.php"}
TARGET = 0.97
# The copy listens on the usual ports plus this.
PORT_OFFSET = 20000
UNIT = "bench-server"
COMMANDS = {
    "nginx": "exec nginx -g 'daemon off;'",
    "apache": ". /etc/apache2/envvars; install -d -o www-data $APACHE_RUN_DIR/socks; exec apache2 -DFOREGROUND",
    "lighttpd": "exec lighttpd -D -f /etc/lighttpd/lighttpd.conf",
}
# What a second server must not share with the node's own, besides its logs.
PRIVATE_FOLDERS = {"nginx": ["/var/lib/nginx"], "apache": ["/run/apache2"], "lighttpd": []}


def configuration_for_a_copy(node, text):
    """Other ports, another pid file, and no PROXY protocol: a balancer in between would hide any difference."""
    text = re.sub(r'(?<=[: ])(80|443|8080)(?=[;">\s])', lambda port: str(int(port[0]) + PORT_OFFSET), text)
    text = re.sub(r"(listen .*) proxy_protocol", r"\1", text).replace('hap-PROXY = "enable"', 'hap-PROXY = "disable"')
    return text.replace(f"/run/{node.program}.pid", f"/var/log/{node.program}/pid")


def unpack_stock(node, folder):
    """Return Debian's own program and modules, as pairs of their place in folder and their usual place."""
    debs = sorted((CHECKOUT / "build/stock" / node.program).glob("*.deb"))
    assert debs, 'Debian\'s own packages are not in build/stock: run "make packages"'
    for deb in debs:
        node.run("dpkg-deb --extract /dev/stdin", folder, stdin=deb.read_bytes())
    paths = [f"/usr/sbin/{node.program}", f"/usr/lib/{node.program}"]
    return [f"{folder}{path}:{path}" for path in paths if node.host.file(folder + path).exists]


def answers(url):
    with contextlib.suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read()


def requests_a_second(url):
    output = run("wrk", "--threads=1", "--connections=16", "--duration=1s", url).stdout
    assert "Non-2xx" not in output, output
    return float(re.search(r"Requests/sec: +([\d.]+)", output)[1])


def serve_and_measure(node, binds, patched):
    """Each run has a new server, since one start's memory layout can be a few percent luckier than another's."""
    private = [f"{path}:mode=0777" for path in [f"/var/log/{node.program}", *PRIVATE_FOLDERS[node.server]]]
    settings = [f"-pBindReadOnlyPaths={' '.join(binds)}", f"-pTemporaryFileSystem={' '.join(private)}"]
    base = f"http://{node.address}:{80 + PORT_OFFSET}"
    command = ["--expand-environment=no", "sh", "-c", COMMANDS[node.server]]
    node.run(f"systemd-run --quiet --collect --unit={UNIT} -pLimitNOFILE=16384", *settings, *command)
    try:
        for page in PAGES.values():
            until(lambda page=page: answers(base + page), f"the copy to serve {page}: see `journalctl -u {UNIT}`")
        maps = node.run(
            f"for pid in $(ps -e -o pid=,unit= | awk '/{UNIT}/ {{print $1}}'); do cat /proc/$pid/maps; done; :"
        )
        assert ("libhoneyfarm" in maps) == patched, "the wrong build is running"
        return {name: requests_a_second(base + page) for name, page in PAGES.items()}
    finally:
        node.run(f"systemctl stop {UNIT}")


def measure(farm, server, rounds):
    node = farm.groups[server][0]
    path = f"/etc/{node.program}/{node.program}.conf"
    with node.folder() as folder:
        stock = unpack_stock(node, folder)
        node.run(f"cat >{folder}/conf", stdin=configuration_for_a_copy(node, node.run("cat", path)))
        configuration = [f"{folder}/conf:{path}"]
        run_stock = functools.partial(serve_and_measure, node, configuration + stock, False)
        run_ours = functools.partial(serve_and_measure, node, configuration, True)
        results = interleave({"stock": run_stock, "ours": run_ours, "control": run_stock}, rounds)
    for page in PAGES:
        rates = {name: [result[page] for result in results[name]] for name in results}
        yield Figure(f"{page}: stock", "requests/s", rates["stock"])
        yield Figure(f"{page}: honey-patched / stock", "×", ratios(rates["ours"], rates["stock"]), at_least=TARGET)
        yield Figure(f"{page}: stock / stock (control)", "×", ratios(rates["control"], rates["stock"]))
