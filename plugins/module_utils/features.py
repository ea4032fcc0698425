"""Tell from a server's directives which of the catalogue's requirements it meets. Runs on the node.

Directives are judged without their context, so a feature that one virtual host has counts for all.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .servers import Directive


def _rewrite_rule(output: str, flags: str) -> Iterator[str]:
    names = {flag.partition("=")[0] for flag in flags.strip("[]").split(",")}
    if names & {"p", "proxy"}:
        yield "proxy"
        if re.search(r"\?.*[$%][0-9{]", output):
            yield "rewrite-proxy"
    elif re.match(r"/?[$%][0-9{]", output) and not names & {"pt", "passthrough", "r", "redirect"}:
        yield "rewrite-capture"


def _apache(directive: Directive) -> Iterator[str]:
    name, *arguments = (word.lower() for word in directive)
    handles = name in ("sethandler", "addhandler", "proxypass", "proxypassmatch", "rewriterule")
    if name.startswith(("alias", "scriptalias")):
        yield "alias"
    if name.startswith("scriptalias") or (handles and "cgi-script" in " ".join(arguments)):
        yield from ("cgi", "gateway")
    if handles and "fcgi" in " ".join(arguments):
        yield "gateway"
    if name in ("proxypass", "proxypassmatch") and "!" not in arguments:
        yield "proxy"
    if name == "dav" and arguments != ["off"]:
        yield "dav"
    if name == "rewriterule" and len(arguments) > 1:
        yield from _rewrite_rule(arguments[1], "".join(arguments[2:]))


def _lighttpd(directive: Directive) -> Iterator[str]:
    match directive:
        case ["cgi.assign", *_]:
            yield from ("cgi", "gateway")
        case ["fastcgi.server" | "scgi.server", *_]:
            yield "gateway"
        case ["auth.require", _, "method", "basic"]:
            yield "basic-auth"
        case ["alias.url", key, target] if target.endswith("/") and not key.endswith("/"):
            yield "open-alias"


_READERS = {"apache": _apache, "lighttpd": _lighttpd}


def of(server: str, directives: Iterable[Directive]) -> set[str]:
    reader = _READERS.get(server)
    return {feature for directive in directives for feature in reader(directive)} if reader else set()
