"""What differs between the servers: how one starts, loads a module, and is attacked."""

from __future__ import annotations

from typing import NamedTuple

EVERY_PROTOCOL = ("http", "tls", "h2")


class Server(NamedTuple):
    # {parts} is the folder that build.sh filled.
    command: str
    load_module: str
    # The first probe of each catalogue entry is sent over these protocols.
    attacks: dict[str, tuple[str, ...]]
    # A session ticket key file: what comes before the secret part, and that part's size.
    ticket_header: bytes
    ticket_size: int


TICKET_NAME = b"audit ticket key"
# A version, and the times from which and until which the key is good.
LIGHTTPD_TICKET = bytes(8) + (2**31 - 1).to_bytes(4, "little") + TICKET_NAME

SERVERS = {
    "nginx": Server(
        "{parts}/server/nginx -e stderr -p . -c server.conf",
        "load_module {path};",
        {"CVE-2017-7529": EVERY_PROTOCOL, "CVE-2013-2028": ("http",)},
        TICKET_NAME,
        64,
    ),
    "apache2": Server(
        "{parts}/server/httpd -DFOREGROUND -d . -f server.conf",
        "LoadModule {name}_module {path}",
        {"CVE-2011-3192": EVERY_PROTOCOL, "CVE-2021-41773": ("http",), "CVE-2014-6271": ("http",)},
        TICKET_NAME,
        32,
    ),
    "lighttpd": Server(
        "{parts}/server/lighttpd -D -m lib -f server.conf",
        'server.modules += ("mod_{name}")',
        {"CVE-2018-19052": EVERY_PROTOCOL, "CVE-2014-6271": ("http",)},
        LIGHTTPD_TICKET,
        64,
    ),
}
