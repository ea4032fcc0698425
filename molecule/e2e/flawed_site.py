"""A module with unknown bugs on the first node of each server, a mended one on the second, and attacks on them."""

import contextlib
import random
import string
from concurrent.futures import ThreadPoolExecutor

from catalogue import SERVERS
from client import fresh_source, request
from server_modules import build, loading
from waiting import until

SETTINGS = {"mode": "block", "expiry": "15m", "min_requests": 100, "samples_per_second": 10000}
MARK = b"\xfe<!%n"
BROWSER = "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
COMMONEST = [request(path, BROWSER, "Accept: */*") for path in ("/", "/login", "/info.php")]


def word(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.choices(alphabet, k=length))


def each(act, items):
    with ThreadPoolExecutor(6) as pool:
        results = [pool.submit(act, item) for item in items]
    return [result.result() for result in results]


class Flawed:
    """Signatures outlive a run, so the bugs are below a new path each time."""

    def __init__(self, farm):
        self.farm, self.prefix = farm, f"/{word(5, string.ascii_lowercase)}/"
        self.nodes = {server: farm.groups[server][0] for server in SERVERS}

    @contextlib.contextmanager
    def installed(self):
        stacks = {node: contextlib.ExitStack() for node in self.farm.web_nodes}

        def install(node):
            options = [f'-DFLAWED_PREFIX="{self.prefix}"', f"-DMENDED={int(node not in self.nodes.values())}"]
            stacks[node].enter_context(node.settings(signatures=SETTINGS))
            module = loading(node, "flawed", build(node, "flawed", *options))
            stacks[node].enter_context(self.farm.restarted(node, *module))

        try:
            each(install, stacks)
            yield self
        finally:
            each(contextlib.ExitStack.close, stacks.values())

    def ask(self, node, raw, protocol="http", source=None):
        with self.farm.only(node):
            return self.farm.ask(node.server, source or fresh_source(), raw, protocol)

    def teach(self, node, requests):
        """Have a node take these requests into its models."""
        before = node.honeyfarm("status")["sampled"]
        with self.farm.only(node):
            for start in range(0, len(requests), 50):
                source = fresh_source()
                for raw in requests[start : start + 50]:
                    assert self.farm.ask(node.server, source, raw).status < 400
        # A worker drops a sample that the agent has no room for.
        until(lambda: node.honeyfarm("status")["sampled"] >= before + 0.8 * len(requests), f"samples on {node}")

    def signatures(self, node, action):
        """The node's signatures of one bug."""
        path = (self.prefix + action).replace("/", r"\x2f")
        return [found for found in node.honeyfarm("signatures") if path in found["pattern"]]

    def greet(self, *headers):
        """An overflow, among parameters that differ in number, order and value."""
        items = [f"{word(random.randint(1, 6))}x={word(random.randint(0, 30))}" for _ in range(random.randint(0, 4))]
        items.insert(random.randint(0, len(items)), f"name={word(random.randint(201, 1500))}")
        return request(f"{self.prefix}greet?{'&'.join(items)}", f"User-Agent: {word(12)}", *headers)

    def upload(self, *headers, padding=None):
        """A mark at any place in a body of any bytes."""
        before, after = ((padding or random.randbytes(random.randint(0, 3000))) for _ in range(2))
        return request(f"{self.prefix}import", *headers, method="POST", body=before + MARK + after)

    def hook(self, *headers):
        """A jump to the bytes of a header, which are letters and digits."""
        return request(f"{self.prefix}hook", f"X-Note: {word(random.randint(16, 200))}", *headers)
