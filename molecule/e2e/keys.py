"""A server's own TLS keys, as needles."""

import hmac
import re
import struct
from datetime import UTC, datetime, timedelta

from ansible_collections.honeyfarm.deploy.plugins.module_utils import key_handles
from clones import read_memory, search
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from farm import PORTS
from lab_tools import CHECKOUT, run

SITE_KEY = "/etc/ssl/private/site.pem"


def site_pem():
    """The lab's certificate and key. On a node, a handle stands in for the key."""
    return (CHECKOUT / ".state/lab-site.pem").read_bytes()


def new_pem():
    """A certificate and its P-256 key."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=localhost"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(1)
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return builder.sign(key, hashes.SHA256()).public_bytes(pem) + private


def key_in_server(node):
    """A change for Farm.restarted: no custody."""
    return node.file(SITE_KEY, site_pem(), mode="600")


def both_orders(key):
    """The middle of a key, since an allocator writes over the start of a freed block."""
    middle = key[len(key) // 2 - 8 : len(key) // 2 + 8]
    return [middle, middle[::-1]]


def private_parts(pem):
    """A key's secret numbers, and lines of its text that hold some of them."""
    numbers = serialization.load_pem_private_key(pem, None).private_numbers()
    lines = key_handles.private_blocks(pem.decode())[0].encode().splitlines()[1:-1]
    if isinstance(numbers, ec.EllipticCurvePrivateNumbers):
        parts, text = [numbers.private_value], [lines[0][48:], lines[1][:24]]
    else:
        parts = [numbers.d, numbers.p, numbers.q, numbers.dmp1, numbers.dmq1, numbers.iqmp]
        # The early lines hold the modulus, which is public.
        text = [lines[len(lines) // 2], lines[-3]]
    return [part.to_bytes((part.bit_length() + 7) // 8) for part in parts], text


def private_key_needles():
    parts, text = private_parts(site_pem())
    return {"private key": [form for part in parts for form in both_orders(part)], "private key as text": text}


def every_part(pem):
    """Needles that find any 31 bytes in a row of a key's numbers, in either order."""
    parts, text = private_parts(pem)
    pieces = [part[at:][:16] for part in parts for at in [*range(0, len(part) - 16, 16), -16]]
    return {"number": pieces + [piece[::-1] for piece in pieces], "text": text}


def fetch_ticket(server):
    output = run("openssl", "s_client", "-tls1_2", "-connect", f"127.0.0.1:{PORTS[server][1]}").stdout
    rows = re.findall(r"^ +[0-9a-f]{4} - (.{47})", output.partition("TLS session ticket:")[2], re.MULTILINE)
    assert rows, f"{server} gave no session ticket"
    return bytes.fromhex("".join(rows).replace("-", " "))


def ticket_key_needles(node):
    """Find the keys in the real workers, by the name that a ticket opens with. The ticket's MAC confirms them.

    The two keys of 32 bytes follow the name, or, in OpenSSL's own structure, a pointer to them does.
    """
    ticket = fetch_ticket(node.server)

    def candidates():
        for pid in sorted(node.server_processes(confined=False)):
            for hit in search(node, {"name": [ticket[:16]]}, [pid]).get("name", []):
                following = read_memory(node, pid, hit["address"] + 16)
                yield following
                yield read_memory(node, pid, struct.unpack_from("<Q", following)[0])

    for keys in candidates():
        if hmac.digest(keys[:32], ticket[:-32], "sha256") == ticket[-32:]:
            return {"ticket key": both_orders(keys[:32]) + both_orders(keys[32:])}
    raise AssertionError(f"no process on {node} holds the key of its ticket")
