"""Other clients with secrets, and the byte strings that would show those secrets in a clone."""

import base64
import contextlib
import gzip
import itertools
import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from client import PROTOCOLS, fresh_network, request
from waiting import count

PLACES = ["url", "escaped url", "cookie", "password", "body", "compressed body"]
# Apache holds a PHP process for each unfinished body, and the lab has 20.
MAX_BODIES_IN_FLIGHT = 12
# Each of these connections adds needles of its own, and each needle is a pass over the clone.
SAMPLED_CONNECTIONS = 4


def escape(text):
    return "".join(f"%{byte:02X}" for byte in text.encode())


class Secrets:
    """One random value per place in a request. Many clients send it, so one needle stands for them all."""

    def __init__(self, owner):
        self.owner = owner
        self.network = fresh_network()
        self.sources = (f"{self.network}{last}" for last in itertools.cycle(range(1, 255)))
        self.values = {place: secrets.token_hex(7) for place in PLACES}
        # Six bytes come before the password, so that its encoding does not depend on them.
        self.credentials = base64.b64encode(f"alice:{self.values['password']}".encode())
        self.compressed = gzip.compress(f"user=alice&note={self.values['compressed body']}".encode(), mtime=0)

    def request(self, kind):
        """Return a request and its status: a static page, a missing one, a form, or a compressed form."""
        values = self.values
        headers = ["User-Agent: a browser of one of the site's users", f"Cookie: session={values['cookie']}"]
        headers.append(f"Authorization: Basic {self.credentials.decode()}")
        query = f"?page=account-settings&token={values['url']}"
        if kind == "page":
            return request(f"/{query}", *headers), 200
        if kind == "missing":
            return request(f"/documents/of/this/user/{escape(values['escaped url'])}{query}", *headers), 404
        headers.append("Content-Type: application/x-www-form-urlencoded")
        body = f"remember=yes&language=en&theme=dark&password={values['body']}&user=alice".encode()
        if kind == "compressed":
            headers.append("Content-Encoding: gzip")
            body = self.compressed
        return request(f"/login{query}", *headers, method="POST", body=body), 200

    def needles(self):
        """A value as text is also what URL, base64, HPACK and gzip decoding leave behind."""
        forms = {place: [value.encode()] for place, value in self.values.items()}
        forms["escaped url"].append(escape(self.values["escaped url"][:6]).encode())
        forms["password"].append(self.credentials[8:24])
        forms["compressed body"].append(self.compressed[-24:-8])
        forms["address"] = [self.network.encode()]
        return {f"{place} of {self.owner}": needles for place, needles in forms.items()}


class Crowd:
    """Past and still-connected clients of one server."""

    KINDS = ["form", "page", "missing", "compressed"]

    def __init__(self, farm, server, protocol, past=None):
        self.farm, self.server, self.protocol = farm, server, protocol
        self.past, self.present = past or Secrets("past clients"), Secrets("connected clients")
        self.stack = contextlib.ExitStack()
        self.key_log = Path(self.stack.enter_context(tempfile.TemporaryDirectory())) / "keys"
        self.waiting = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stack.close()

    def connect(self, who, sampled):
        key_log = self.key_log if sampled else None
        return self.farm.connect(self.server, next(who.sources), self.protocol, key_log=key_log)

    def come_and_go(self, requests):
        """Send about this many mixed requests, several on each connection."""

        def visit(connection, number):
            with connection:
                # Each kind is the last on some connection, so that its buffers are freed unused.
                for turn in range(number, number + len(self.KINDS)):
                    raw, status = self.past.request(self.KINDS[turn % len(self.KINDS)])
                    assert connection.ask(raw).status == status

        numbers = range(requests // len(self.KINDS))
        with ThreadPoolExecutor(4) as pool:
            for first in numbers[::8]:
                batch = numbers[first : first + 8]
                list(pool.map(visit, [self.connect(self.past, number == numbers[-1]) for number in batch], batch))

    def stop_halfway(self, clients):
        """Leave clients in the middle of a head or a body, after one whole request each."""
        for number in range(clients):
            connection = self.stack.enter_context(self.connect(self.present, number < SAMPLED_CONNECTIONS))
            raw, status = self.present.request("missing")
            assert connection.ask(raw).status == status
            in_body = number % 2 == 0 and number < 2 * MAX_BODIES_IN_FLIGHT
            raw, status = self.present.request("form" if in_body else "page")
            encoded = connection.encode(raw)
            connection.socket.sendall(encoded[:-4])
            self.waiting.append((connection, encoded[-4:], status))

    def finish(self):
        """Every client that stopped halfway must get its answer."""
        for connection, rest, _ in self.waiting:
            connection.socket.sendall(rest)
        for connection, _, status in self.waiting:
            assert connection.answer().status == status

    def needles(self):
        needles = self.past.needles() | self.present.needles()
        needles["packed address"] = [connection.packed_address for connection, *_ in self.waiting[:SAMPLED_CONNECTIONS]]
        if self.protocol != "http":
            rows = [line.split() for line in self.key_log.read_text().splitlines() if not line.startswith("#")]
            keys = [bytes.fromhex(key) for name, _, key in rows if name == "CLIENT_RANDOM" or name.endswith("SECRET_0")]
            assert keys
            needles["connection key"] = [form for key in keys for form in (key[8:24], key[8:24][::-1])]
        return needles


def earlier_visits(farm, server, requests, protocols=PROTOCOLS):
    """Send about this many mixed requests, over every protocol, and return needles for their secrets."""
    past = Secrets("earlier clients")
    for protocol in protocols:
        with Crowd(farm, server, protocol, past) as crowd:
            crowd.come_and_go(requests // len(protocols))
    return past.needles()


@contextlib.contextmanager
def crowded(farm, node, protocol, requests=32, clients=None):
    with Crowd(farm, node.server, protocol) as crowd:
        crowd.come_and_go(requests)
        crowd.stop_halfway(clients or count(8, 200))
        crowd.come_and_go(16)
        yield crowd
        crowd.finish()
