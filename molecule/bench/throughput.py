"""Ordinary requests a second, against Debian's own package on the same node with the same configuration."""

from sides import Load, Variant, compare

LOADS = {"static": Load("/"), "CGI": Load("/cgi-bin/status", connections=4), "PHP": Load("/info.php")}
TARGET = 0.97


def measure(farm, server, rounds):
    variants = {"stock": Variant(stock=True), "honey-patched": Variant()}
    return compare(farm.groups[server][0], variants, LOADS, rounds, at_least=TARGET)
