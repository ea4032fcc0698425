"""HAProxy, ModSecurity and Suricata from Debian 13, on a machine outside the farm."""

import base64
import contextlib
import json
import re
import socket
import struct

from client import Connection
from machines import machines
from waiting import until

TOOLS = ["haproxy", "modsecurity", "suricata"]
HAPROXY = """
defaults
    mode http
    timeout client 20s
frontend outside
    bind :8001
{rules}
    http-request return status 200
"""
APACHE = """
LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule unique_id_module /usr/lib/apache2/modules/mod_unique_id.so
LoadModule security2_module /usr/lib/apache2/modules/mod_security2.so
ServerName outside
Listen 8002
User www-data
Group www-data
PidFile /tmp/pid
ErrorLog /tmp/errors
DefaultRuntimeDir /tmp
DocumentRoot /opt
SecRuleEngine On
SecRequestBodyAccess On
Include /tmp/rules
"""
SYN, ACK, FIN, FIRST_PORT = 0x02, 0x10, 0x01, 20000


def capture(requests):
    """A pcap file with one connection for each request, from ports that count up."""
    packets, answer = [], b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
    for port, raw in enumerate(requests, FIRST_PORT):
        ends, sent = [(b"\xc0\x00\x02\x01", port), (b"\xc0\x00\x02\x02", 80)], [0, 0]
        steps = [(0, SYN, b""), (1, SYN | ACK, b""), (0, ACK, b""), (0, ACK, raw), (1, ACK, answer)]
        for side, flags, data in [*steps, (0, FIN | ACK, b""), (1, FIN | ACK, b""), (0, ACK, b"")]:
            near, far = ends[side], ends[1 - side]
            ip = struct.pack("!BxH4xBB2x4s4s", 0x45, 40 + len(data), 64, 6, near[0], far[0])
            tcp = struct.pack("!HHIIBBH4x", near[1], far[1], sent[side], sent[1 - side], 0x50, flags, 65535)
            packets.append(ip + tcp + data)
            sent[side] += len(data) + bool(flags & (SYN | FIN))
    records = (struct.pack("<IIII", 1, i, len(each), len(each)) + each for i, each in enumerate(packets))
    return struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101) + b"".join(records)


class Outside:
    def __init__(self, machine):
        self.machine = machine

    def put(self, path, content):
        encoded = base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()
        self.machine.sh(f"base64 -d >{path}", stdin=encoded)

    def refused_at(self, port, raw):
        def connect():
            with contextlib.suppress(ConnectionRefusedError):
                return socket.create_connection((self.machine.address, port), 20)

        with Connection(until(connect, f"port {port}")) as connection:
            return connection.ask(raw).status == 403

    def refusals(self, tool, rules, requests):
        """Load the rules, and return for each request whether they match it."""
        self.put("/etc/haproxy/honeyfarm.acl" if tool == "haproxy" else "/tmp/rules", rules)
        if tool == "haproxy":
            # The file says how it is used.
            self.put("/tmp/conf", HAPROXY.format(rules="\n".join(re.findall(r"(?m)^#(   .*)", rules))))
            self.machine.sh("haproxy -D -f /tmp/conf >/dev/null")
        elif tool == "modsecurity":
            self.put("/tmp/conf", APACHE)
            self.machine.sh("apache2 -f /tmp/conf >/dev/null")
        else:
            self.put("/tmp/pcap", capture(requests))
            self.machine.sh("suricata --init-errors-fatal --runmode single -k none -S /tmp/rules -r /tmp/pcap -l /tmp")
            events = map(json.loads, self.machine.sh("cat /tmp/eve.json").splitlines())
            ports = {event["src_port"] for event in events if event["event_type"] == "alert"}
            return [port in ports for port, _ in enumerate(requests, FIRST_PORT)]
        return [self.refused_at(8001 + TOOLS.index(tool), raw) for raw in requests]


@contextlib.contextmanager
def outside_filters():
    with machines("outside", "honeyfarm", 1) as (machine,):
        machine.install("--no-install-recommends", "suricata", "libapache2-mod-security2")
        yield Outside(machine)
