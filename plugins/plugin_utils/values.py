"""Read single settings as people type them."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_DAY = 86400
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), _DAY),
}
_DURATION_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([a-z]+) *"
_BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


class Invalid(ValueError):
    """A setting is wrong. The message names the cause and the cure."""


def word(value: Any) -> str:
    """Return value without regard to letter case or surrounding space."""
    return str(value).strip().lower()


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    if word(value) not in choices:
        raise Invalid(f"{name} is {value!r}. Set it to one of: {', '.join(choices)}.")
    return word(value)


def flag(name: str, value: Any) -> bool:
    try:
        return bool(boolean(word(value)))
    except TypeError:
        raise Invalid(f"{name} is {value!r}. Set it to true or false.") from None


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", word(value)) or not low <= int(word(value)) <= high:
        raise Invalid(f"{name} is {value!r}. Set it to a whole number from {low} to {high}.")
    return int(word(value))


def port(name: str, value: Any) -> int:
    return whole_number(name, value, 1, 65535)


def duration(name: str, value: Any, longest: int = _DAY) -> int:
    """Return the seconds in 300, 90s, 5m or 1h30m."""
    text = word(value)
    if text[-1:].isdigit() and not re.search("[a-z]", text):
        text += "s"
    if re.fullmatch(f"(?:{_DURATION_PART}){{1,3}}", text):
        parts = re.findall(_DURATION_PART, text)
        if all(unit in _SECONDS for _, unit in parts):
            seconds = sum(float(count) * _SECONDS[unit] for count, unit in parts)
            if 1 <= seconds <= longest:
                return round(seconds)
    limit = f"{longest // 3600} hours" if longest <= _DAY else f"{longest // _DAY} days"
    raise Invalid(f"{name} is {value!r}. Give a time from 1 second to {limit}, such as 300, 90s or 5m.")


def size(name: str, value: Any) -> int:
    """Return the bytes in 4096, 512k, 16m or 2g."""
    found = re.fullmatch(r"([0-9]{1,13}) *(?:([kmg])i?)?b?", word(value))
    if found and 1 << 10 <= (count := int(found[1]) * _BYTES[found[2] or ""]) <= 1 << 40:
        return count
    raise Invalid(f"{name} is {value!r}. Give a size from 1k to 1024g, such as 16m.")


def path(name: str, value: Any) -> str:
    """Return an absolute path that needs no escaping between quotes in any server's configuration."""
    text = str(value).strip()
    if not re.fullmatch(r"/[\w ./@+~,=:-]*", text) or {".", ".."} & set(text.split("/")):
        raise Invalid(
            f"{name} is {value!r}. Give a path that starts with / and holds only letters, digits and ./@+~,=:_-"
        )
    return re.sub("/+", "/", text)


def host_name(name: str, value: Any) -> str:
    host = word(value).removesuffix(".")
    if not re.fullmatch(r"(\*\.)?[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})*", host):
        raise Invalid(
            f"{name} holds {value!r}. Give names such as example.org or *.example.org, with no scheme or port."
        )
    return host


def words(value: Any) -> list[Any]:
    """Return a list as it is, and split text such as `-e name=a,b` or `-e name=[]` gives."""
    if value is None:
        return []
    if isinstance(value, str):
        return re.findall(r"[^\s,\[\]'\"]+", value)
    return list(value) if isinstance(value, (list, tuple)) else [value]


def networks(name: str, value: Any) -> list[Network]:
    found: list[Network] = []
    for item in words(value):
        try:
            network = ipaddress.ip_network(word(item))
        except ValueError:
            raise Invalid(
                f"{name} holds {item!r}. List addresses or networks, such as 192.0.2.10 or 192.0.2.0/24."
            ) from None
        if network.prefixlen == 0:
            raise Invalid(f"{name} holds {item!r}, which takes in anyone. List only addresses of your own.")
        found.append(network)
    return list(dict.fromkeys(found))


def fields(name: str, value: Any, known: Iterable[str], keep_empty: bool = False) -> dict[str, Any]:
    """Return the keys of a mapping that have a value, or else all of them, and refuse unknown ones."""
    if not isinstance(value, Mapping):
        raise Invalid(f"{name} must be a mapping. Its keys are: {', '.join(known)}.")
    for key in value:
        if key not in known:
            raise Invalid(f"{name} has the unknown key {key!r}. Its keys are: {', '.join(known)}.")
    return {key: item for key, item in value.items() if keep_empty or item is not None}


def items(name: str, value: Any) -> list[tuple[str, Any]]:
    """Return each item of a list with the name that a message should give it."""
    if value is not None and not isinstance(value, (list, tuple)):
        raise Invalid(f"{name} must be a list. Start each item with a dash.")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value or [])]
