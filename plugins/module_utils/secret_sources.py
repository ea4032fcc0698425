"""Resolve items of redaction_secrets to the bytes that a server holds. Runs on the node."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from . import servers

MIN_VALUE = 8
MAX_TOTAL = 1 << 20

_directives = cache(servers.directives)


class Unusable(Exception):
    """An item cannot be redacted. The message never holds a secret."""


class Missing(Unusable):
    """What an item names is not on the node."""


def _from_file(path: str) -> list[bytes]:
    if not Path(path).is_absolute() or not Path(path).is_file():
        raise Missing("is not a regular file on the node. Give the file's absolute path there")
    with open(path, "rb") as file:
        content = file.read(MAX_TOTAL + 1)
    if len(content) > MAX_TOTAL:
        raise Unusable("is larger than 1 MiB. List only the secrets in it")
    # A server often keeps only one line of a file. PEM's markers are no secret, and OpenSSL needs its own.
    lines = (line.strip() for line in content.splitlines())
    return [content.strip(), *(line for line in lines if len(line) >= MIN_VALUE and not line.startswith(b"-----"))]


def _from_directive(selector: str, server: str) -> list[bytes]:
    wanted = selector.lower().split()
    try:
        directives = _directives(server)
    except servers.ConfigError as error:
        raise Missing(f"cannot be looked up. Correct what `{error}` reports on the node") from None
    matching = (words for words in directives if [word.lower() for word in words[: len(wanted)]] == wanted)
    found = [os.fsencode(argument) for words in matching for argument in words[len(wanted) :]]
    if not found:
        raise Missing(
            f"has no arguments in the configuration of {server}. Check its spelling, or list it only where it is set"
        )
    return found


def _from_environment(name: str, server: str) -> list[bytes]:
    # What the server has now, and what it gets at its next start. nginx overwrites the former with its title.
    assignments = os.fsdecode(servers.process_file(server, "environ")).split("\0")
    assignments += shlex.split(servers.unit_property(server, "Environment"))
    for path in re.findall(r"(?m)^(/.*) \(ignore_errors=\w+\)$", servers.unit_property(server, "EnvironmentFiles")):
        if Path(path).is_file():
            reader = (
                "systemd-run",
                "--quiet",
                "--pipe",
                "--collect",
                f"--property=EnvironmentFile={path}",
                "env",
                "-0",
            )
            assignments += servers.run(*reader).stdout.split("\0")
    if server == "apache":
        assignments += servers.run("env", "-i", "sh", "-c", ". /etc/apache2/envvars; env -0").stdout.split("\0")
    found = [os.fsencode(item.removeprefix(f"{name}=")) for item in assignments if item.startswith(f"{name}=")]
    if not found:
        raise Missing(f"is not in the environment of {server}. Check its spelling, or list it only where it is set")
    return found


def _resolve(kind: str, text: str, server: str) -> list[bytes]:
    if kind == "file":
        found = _from_file(text)
    elif kind == "directive":
        found = _from_directive(text, server)
    elif kind == "environment":
        found = _from_environment(text, server)
    else:
        found = [os.fsencode(text)]
    if any(b"\0" in value for value in found):
        raise Unusable("holds a NUL byte, and only text can be listed. Remove the item")
    if any(len(value) < MIN_VALUE for value in found):
        cure = "Write the arguments that are no secret after its name, or use" if kind == "directive" else "Use"
        raise Unusable(
            f"gives a value under {MIN_VALUE} bytes, which would match unrelated memory. {cure} a longer secret"
        )
    return found


def content(items: list[Mapping[str, str | None]], server: str, allow_missing: bool) -> bytes:
    """Return the secrets file: each value once, followed by a NUL byte."""
    # Under Mitogen this module outlives a task, and the configuration may have changed since the last.
    _directives.cache_clear()
    found: set[bytes] = set()
    for index, item in enumerate(items):
        ((kind, text),) = ((kind, text) for kind, text in item.items() if text is not None)
        try:
            found.update(_resolve(kind, text, server))
        except Unusable as error:
            if allow_missing and isinstance(error, Missing):
                continue
            # Only a file's path is echoed: the other kinds are easily written with the secret in them.
            label = f"file {text}" if kind == "file" else kind
            raise Unusable(f"redaction_secrets[{index}] ({label}) {error}.") from None
    # Longest first, so that replacing a value never hides a longer one that contains it.
    result = b"".join(value + b"\0" for value in sorted(found, key=lambda value: (-len(value), value)))
    if len(result) > MAX_TOTAL:
        raise Unusable("redaction_secrets comes to more than 1 MiB. List only the secrets, not whole large files.")
    return result
