"""Every defence at once, against Debian's own package, over TLS with keep-alive."""

from heap_guard import guarded
from invented_filter import FILTER
from keys import SITE_KEY, site_pem
from sides import Load, Variant, compare
from signatures import HEADERS, thousand_signatures

TARGET = 0.92


def measure(farm, server, rounds):
    """The node's own key file is a handle, so a copy uses key custody unless it is given the key."""
    node = farm.groups[server][0]
    with node.folder() as folder:
        defended = guarded(node, f"{folder}/heap", [])
        defended.files = {FILTER: thousand_signatures(farm.web_nodes[0]).content}
        variants = {"stock": Variant(stock=True, files={SITE_KEY: site_pem()}), "every defence": defended}
        yield from compare(node, variants, {"static": Load("/", tls=True, headers=HEADERS)}, rounds, at_least=TARGET)
