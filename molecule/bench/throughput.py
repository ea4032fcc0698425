"""Ordinary requests a second, against Debian's own package on the same node with the same configuration."""

from sides import Load, Variant, compare

LOADS = {"static": Load("/"), "CGI": Load("/cgi-bin/status", connections=4), "PHP": Load("/info.php")}
TARGET = 0.97
# Armed as the node is, but without the signature filter. The heap guard is in the unit, which no copy uses.
PLAIN = Variant(empty=["/run/honeyfarm"], binds=["/run/honeyfarm/policy"])


def measure(farm, server, rounds):
    variants = {"stock": Variant(stock=True), "honey-patched": PLAIN}
    return compare(farm.groups[server][0], variants, LOADS, rounds, at_least=TARGET)
