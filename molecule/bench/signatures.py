"""What the filter costs beside ModSecurity, and how soon a fault protects the farm."""

import functools
import json
import random
import time
import urllib.error
import urllib.request

from catalogue import SERVERS
from client import request
from figures import Figure
from flawed_site import BROWSER, COMMONEST, SETTINGS, Flawed, each, word
from invented_filter import FILTER, encoded, invented_filter
from lab_tools import run, trial_program
from sides import Load, Variant, compare
from waiting import until

# Workers look for a new filter this often, in seconds.
LOOK_EVERY = 0.02
HEADERS = (BROWSER, "Accept: text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language: en-GB,en;q=0.5")
FORM = (*HEADERS, "Content-Type: application/x-www-form-urlencoded")
LOADS = {"static": Load("/", headers=HEADERS), "form": Load("/login", headers=FORM, body="user=a&password=b")}
MODULES = {"nginx": "libnginx-mod-http-modsecurity", "apache": "libapache2-mod-security2"}
CORE_RULE_SET = """
SecRuleEngine On
SecRequestBodyAccess On
SecAuditEngine Off
Include {0}/etc/modsecurity/crs/crs-setup.conf
Include {0}/usr/share/modsecurity-crs/rules/*.conf
"""


def try_payl(train, score=()):
    given = {"train": list(map(encoded, train)), "score": list(map(encoded, score))}
    return json.loads(run(trial_program("signatures"), stdin=json.dumps(given)).stdout)


def status_at(node, unit, target):
    port = 20080 + 100 * int(unit.rpartition("-")[2])
    try:
        return (
            urllib.request.build_opener(urllib.request.ProxyHandler({}))
            .open(f"http://{node.address}:{port}{target}")
            .status
        )
    except urllib.error.HTTPError as refusal:
        return refusal.status


def refusing(target):
    def check(node, unit):
        assert status_at(node, unit, target) == 403, "the filter is not in force"

    return check


def modsecurity(node, folder):
    """Debian's module and Core Rule Set, unpacked beside the node's own files."""
    node.run(
        f"cd {folder} && mkdir partial && apt-get -qq update && apt-get -qq install --download-only"
        f" --no-install-recommends -o Dir::Cache::archives={folder} {MODULES[node.server]} modsecurity-crs"
        " && for deb in *.deb; do dpkg-deb --extract $deb .; done",
        timeout=600,
    )
    node.run(f"cat >{folder}/rules.conf", stdin=CORE_RULE_SET.format(folder))

    def edit(text):
        if node.server == "nginx":
            module = f"load_module {folder}/usr/lib/nginx/modules/ngx_http_modsecurity_module.so;\n"
            return module + text.replace(
                "http {", f"http {{ modsecurity on; modsecurity_rules_file {folder}/rules.conf;", 1
            )
        return text + (
            "LoadModule unique_id_module /usr/lib/apache2/modules/mod_unique_id.so\n"
            f"LoadModule security2_module {folder}/usr/lib/apache2/modules/mod_security2.so\n"
            f"SecDataDir /var/log/apache2\nInclude {folder}/rules.conf\n"
        )

    return Variant(
        edit=edit,
        files={FILTER: ""},
        environment={"LD_LIBRARY_PATH": f"{folder}/usr/lib/x86_64-linux-gnu"},
        check=refusing("/?q=%3Cscript%3Ealert(1)%3C/script%3E"),
    )


@functools.cache
def thousand_signatures(node):
    return invented_filter(node, 1000)


def measure_filter(farm, server, rounds):
    node, name, made = farm.groups[server][0], "1,000 signatures", thousand_signatures(farm.web_nodes[0])
    variants = {
        "no filter": Variant(files={FILTER: ""}),
        name: Variant(files={FILTER: made.content}, check=refusing(made.blocked)),
    }
    with node.folder() as folder:
        if server in MODULES:
            variants["ModSecurity"] = modsecurity(node, folder)
        yield from compare(node, variants, LOADS, rounds, at_least={name: 0.97})
    if node is farm.web_nodes[0]:
        yield Figure("compiling the thousandth signature", "ms", [1000 * made.seconds_for_one_more])


def seconds_until_blocked(farm, site, server, attack):
    """The lab's nodes share one clock, so nothing has to poll them while they work."""
    with farm.only(site.nodes[server]), farm.connect(server, "127.0.0.9") as connection:
        started = time.time()
        assert connection.ask(attack).status is None
        time.sleep(2)
    for other in SERVERS:
        until(lambda other=other: site.ask(farm.groups[other][1], attack).status == 403, "the block")
    return max(each(lambda node: float(node.run("date +%s.%N -r", FILTER)), farm.web_nodes)) + LOOK_EVERY - started


def measure_learning(farm, rounds):
    attacks = {"nginx": Flawed.greet, "apache": Flawed.upload, "lighttpd": Flawed.hook}
    times = {server: [] for server in SERVERS}
    for _ in range(min(rounds, 5)):
        with Flawed(farm).installed() as site:
            for server, node in site.nodes.items():
                if node.honeyfarm("status")["sampled"] < SETTINGS["min_requests"]:
                    site.teach(node, COMMONEST * 45)
                times[server].append(1000 * seconds_until_blocked(farm, site, server, attacks[server](site, *HEADERS)))
    for server, samples in times.items():
        yield Figure(f"from an attack on {server} to a block on every node", "ms", samples, at_most=1000)

    requests = []
    while sum(map(len, requests)) < 5_000_000:
        requests += [request(f"/{word(random.randint(3, 40))}?page={word(4)}", *HEADERS) for _ in range(500)]
    yield Figure(
        "training PayL on 5 MB", "ms", [1000 * try_payl(requests)["training"] for _ in range(rounds)], at_most=100
    )
