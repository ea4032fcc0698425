"""Ask an installed web server about itself. Runs on the node."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import key_handles, key_storage

Directive = list[str]


class ConfigError(Exception):
    """The server rejects its configuration. Holds the command that says why, since its output may quote a secret."""


@dataclass(frozen=True)
class Server:
    unit: str
    package: str
    dump: tuple[str, ...]


SERVERS = {
    "nginx": Server("nginx", "nginx", ("/usr/sbin/nginx", "-T")),
    "apache": Server(
        "apache2",
        "apache2-bin",
        (
            "/usr/sbin/apache2ctl", "-t", "-D", "DUMP_CONFIG",
            "-C", "LoadModule info_module /usr/lib/apache2/modules/mod_info.so",
        ),
    ),
    "lighttpd": Server("lighttpd", "lighttpd", ("/usr/sbin/lighttpd", "-p", "-f", "/etc/lighttpd/lighttpd.conf")),
}  # fmt: skip

_KEY_DIRECTIVES = {"ssl_certificate_key", "sslcertificatefile", "sslcertificatekeyfile", "ssl.pemfile", "ssl.privkey"}
_QUOTED = r'"(?:[^"\\]|\\.)*"' + "|" + r"'(?:[^'\\]|\\.)*'"
_INTERPRETER = re.compile(
    r"(?:mod_|lib|ngx_(?:http_|stream_)?)?"
    r"(?:php|perl|python|wsgi|lua|js|njs|magnet|m?ruby|rivet|tcl|R)[0-9.]*(?:_module)?"
)
_NGINX_ESCAPES = {"t": "\t", "r": "\r", "n": "\n"}


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape", check=False)


def unit_property(server: str, name: str) -> str:
    return run("systemctl", "show", "--value", "--property", name, SERVERS[server].unit).stdout.strip()


def process_file(server: str, name: str) -> bytes:
    """Return a file of the server's main process in /proc, or nothing if it does not run."""
    try:
        return Path("/proc", unit_property(server, "MainPID") or "0", name).read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return b""


def dump(*command: str) -> str:
    """Return what a server prints about its configuration, or nothing if it is not installed."""
    if not Path(command[0]).exists():
        return ""
    result = run(*command)
    if result.returncode:
        raise ConfigError(shlex.join(command))
    return result.stdout


def directives(server: str) -> list[Directive]:
    """Return the name and arguments of each directive in the server's configuration, includes and all."""
    return list(PARSERS[server](dump(*SERVERS[server].dump)))


def modules(server: str) -> list[str]:
    """Return the modules that the server would load, and those that were disabled but stay until it restarts."""
    mapped = re.findall(r"/(?:modules|lighttpd)/([^/\s]+)\.so\b", os.fsdecode(process_file(server, "maps")))
    if server == "apache":
        named = [f"mod_{name}" for name in re.findall(r"(\w+)_module \(", dump("/usr/sbin/apache2ctl", "-M"))]
    else:
        loading = ("load_module", "server.modules")
        named = [Path(words[-1]).name.removesuffix(".so") for words in directives(server) if words[0] in loading]
    return sorted({*mapped, *named})


def interpreter_problem(server: str, names: list[str]) -> str:
    """Say why nothing can be armed with these modules, if that is so."""
    interpreters = ", ".join(sorted({name for name in names if _INTERPRETER.fullmatch(name)}))
    return interpreters and (
        f"{server} has an interpreter inside it ({interpreters}), whose memory cannot be redacted, so "
        "nothing can be armed here. Disable the module, restart the server and run such code under PHP-FPM or "
        "behind a proxy location; or empty honeypatch_cves for this node."
    )


def key_secrets(server: str) -> tuple[dict[Path, bytes], dict[Path, key_handles.Handle]]:
    """Return the PEM texts with a private key, and the handles, in the files that the server's configuration names.

    A key in custody is among the first if this node's own service holds it.
    """
    paths = {Path(words[-1]) for words in directives(server) if words[0].lower() in _KEY_DIRECTIVES}
    files = {path: key_storage.read(path) for path in paths}
    joined = {path: key_storage.joined(text).encode("latin-1") for path, text in files.items()}
    return (
        {path: pem for path, pem in joined.items() if b"PRIVATE KEY-----" in pem},
        {path: handle for path, text in files.items() for handle in key_handles.handles(text)},
    )


def _unquote(token: str) -> str:
    return token[1:-1] if len(token) > 1 and token[0] in "\"'" and token[0] == token[-1] else token


def parse_nginx(text: str) -> Iterator[Directive]:
    words: Directive = []
    for token in re.findall(rf"(?s)#[^\n]*|{_QUOTED}|[;{{}}]|(?:\$\{{|\\.|[^\s;{{])+", text):
        if token in (";", "{", "}"):
            if words:
                yield words
            words = []
        elif not token.startswith("#"):
            words.append(
                re.sub(r"""\\(["'\\trn])""", lambda found: _NGINX_ESCAPES.get(found[1], found[1]), _unquote(token))
            )


def parse_apache(text: str) -> Iterator[Directive]:
    for line in text.split("\n"):
        tokens = re.findall(rf"{_QUOTED}|\S+", line)
        if tokens and not tokens[0].startswith(("#", "<")):
            yield [
                re.sub(r"\\([\\" + (token[0] if token[0] in "\"'" else "") + "])", r"\1", _unquote(token))
                for token in tokens
            ]


def parse_lighttpd(text: str) -> Iterator[Directive]:
    """Yield an option with each of its strings, and the keys that lead to it, such as [option, key, string]."""
    keys: Directive = []
    depths: list[int] = []
    previous = ""
    for token, arrow in re.findall(r'(?s)(#[^\n]*|"(?:[^"\\]|\\.)*"|[()]|[\w.-]+)(\s*=>|\s*=(?![=~^$]))?', text):
        string = _unquote(token).replace('\\"', '"')
        if token.startswith("#"):
            continue
        if token == "(":
            depths.append(len(keys))
        elif arrow:
            keys = [*keys[: depths[-1] if depths else 0], string]
        elif token == ")":
            del depths[-1:]
        elif token.startswith('"') and keys and (depths or previous):
            yield [*keys, string]
        previous = arrow


PARSERS = {"nginx": parse_nginx, "apache": parse_apache, "lighttpd": parse_lighttpd}
