"""Trigger a node's armed CVEs, and search each clone for secrets."""

from __future__ import annotations

import json
import socket
import time
from contextlib import ExitStack, closing
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import packages, planted, servers
from ..module_utils.probing import Listener, Verifier, answer, end_spares, exchange_hellos, own_address, record
from ..module_utils.search_memory import addresses_of, read_process

DOCUMENTATION = """
module: verify_clones
short_description: Trigger a node's armed CVEs, and search each clone for secrets
description:
  - Sends each probe twice to the node's own server. The first clone is held and searched; the second gets a decoy.
  - Changes nothing but logs. Check mode skips it.
options:
  server: {description: The node's server., choices: [nginx, apache, lighttpd], required: true}
  probes: {description: That server's probes with their C(cve)., type: list, elements: dict, required: true}
  host: {description: The Host header., required: true}
  http_port: {description: The server's port for HTTP., type: int, required: true}
  https_port: {description: Its port for HTTPS. It is left out if closed., type: int, required: true}
"""

RETURN = """
report:
  description: One line for each probe of an armed CVE and each scheme.
  returned: always
  type: list
faults:
  description: Those of the lines that report a fault.
  returned: always
  type: list
unreached:
  description: Those of the faults that only say that a probe does not suit the site.
  returned: always
  type: list
"""

Probe = dict[str, Any]
# An agent that has just started must fill its pool and send decoy hosts the server's code.
PATIENCE = 60
UNREACHED = "the probe made no clone; suit it to this site with verify_host or verify_requests"
NO_PORT = "it is armed, but not on a port that answered"


def send(listener: Listener, source: str, probe: Probe, host: str) -> socket.socket:
    connection = listener.connect(source, bare="port" in probe)
    if "after" in probe:
        exchange_hellos(connection, host)
    connection.sendall(probe["request"].replace("Host: localhost\r\n", f"Host: {host}\r\n").encode("latin-1"))
    return connection


def search(verifier: Verifier, listener: Listener, probe: Probe, host: str, needles: planted.Needles) -> list[str]:
    source = own_address()
    # A spare clone is older than the planted secrets, so it would prove nothing.
    end_spares()
    with send(listener, source, probe, host), verifier.claim(source, "hold") as pid:
        assert pid is not None
        memory = read_process(pid)
    # Every clone is told which CVE made it.
    if not addresses_of(probe["cve"].encode(), memory):
        return ["the clone's memory could not be read"]
    return [
        f"the clone holds {label}" for label, forms in needles.items() if any(addresses_of(f, memory) for f in forms)
    ]


def divert(verifier: Verifier, listener: Listener, probe: Probe, host: str) -> list[str]:
    source, expected = own_address(), probe["decoy"]
    with send(listener, source, probe, host) as connection, verifier.claim(source, "pass"):
        if expected.get("hangs"):
            connection.settimeout(1)
        status, body = (None, record(connection)) if "after" in probe else answer(connection)
    if status == expected["status"] and expected.get("contains", "").encode() in body:
        return []
    return [f"no decoy answered (status {status}); `honeyfarm status` may say why"]


def check(
    verifier: Verifier, listener: Listener, probe: Probe, host: str, needles: planted.Needles, deadline: float
) -> list[str]:
    try:
        leaks = search(verifier, listener, probe, host, needles)
        while (faults := divert(verifier, listener, probe, host)) and time.monotonic() < deadline:
            time.sleep(0.5)
        return leaks + faults
    except TimeoutError:
        return [UNREACHED]
    except (OSError, ValueError) as error:
        return [f"the check broke off: {error}"]


def applies(probe: Probe, listener: Listener, rules: list[dict[str, Any]]) -> bool:
    ports = next(rule for rule in rules if rule.get("cve") == probe["cve"]).get("ports", [listener.port])
    return listener.port in ports and (listener.tls or "port" not in probe)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "server": {"choices": list(servers.SERVERS), "required": True},
            "probes": {"type": "list", "elements": "dict", "required": True},
            "host": {"required": True},
            "http_port": {"type": "int", "required": True},
            "https_port": {"type": "int", "required": True},
        },
    )
    given = module.params
    status = json.loads(servers.run("honeyfarm", "status", "--json").stdout or "{}")
    if not status.get("running"):
        module.fail_json(
            "honeyfarm-agent is not running, so every attack gets the plain patch. Start it, or run site.yml."
        )
    # Without a decoy host, a CVE that only sometimes runs a program has no decoy for those requests.
    skipped = {probe["cve"] for probe in given["probes"] if not probe.get("executes") and not status["decoy_hosts"]}
    armed = set(status["armed"]) - set(packages.left_out(servers.SERVERS[given["server"]].package))
    probes = [p for p in given["probes"] if p["cve"] in armed and not (p.get("executes") and p["cve"] in skipped)]

    clients = planted.Clients(given["host"])
    listeners = [Listener(given["http_port"], tls=False), Listener(given["https_port"], tls=True)]
    listeners = [listener for listener in listeners if listener.works(clients.request())]
    if not listeners:
        module.fail_json(
            f"{given['server']} does not answer on 127.0.0.1. Check webserver_http_port and webserver_https_port."
        )
    needles = clients.needles() | planted.operator_needles() | planted.key_needles(given["server"])

    unreached = {p["cve"] for p in probes if not any(applies(p, listener, status["rules"]) for listener in listeners)}
    faults = [f"{cve}: {NO_PORT}" for cve in sorted(unreached)]
    report = list(faults)
    deadline = time.monotonic() + PATIENCE
    with closing(Verifier()) as verifier:
        for listener in listeners:
            for probe in (probe for probe in probes if applies(probe, listener, status["rules"])):
                with ExitStack() as still_connected:
                    clients.visit(listener, still_connected)
                    found = check(verifier, listener, probe, given["host"], needles, deadline)
                subject = f"{probe['cve']} ({probe['name']}, {'HTTPS' if listener.tls else 'HTTP'})"
                report.append(
                    f"{subject}: {'; '.join(found) or f'diverted, and none of {len(needles)} secrets in the clone'}"
                )
                faults += report[-1:] if found else []
    module.exit_json(
        changed=False, report=report, faults=faults, unreached=[f for f in faults if f.endswith((UNREACHED, NO_PORT))]
    )


if __name__ == "__main__":
    main()
