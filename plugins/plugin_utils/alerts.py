"""Turn the alerts role's variables into the monitor's settings. No message quotes an output or a token."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from . import values
from .values import Invalid

_KEYS = ("name", "type", "send", "threshold", "path", "url", "headers", "ca_file")
_SCHEMES = {"file": (), "syslog": ("udp", "tcp", "tls"), "webhook": ("https", "http"), "slack": ("https", "http")}
_LEVELS = ("info", "low", "medium", "high", "critical")
_LOGS = "/var/log/honeyfarm-monitor"
_MAX_OUTPUTS = 32
_MIN_TOKEN = 16


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if values.word(value) not in choices:
        raise Invalid(f"{name} must be one of: {', '.join(choices)}.")
    return values.word(value)


def _url(name: str, value: Any, schemes: tuple[str, ...]) -> str:
    url = str(value).strip()
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s|%(?!\w\w)", url):
            return url
    except ValueError:
        pass
    raise Invalid(f"{name} must be an address that starts with {' or '.join(f'{s}://' for s in schemes)}.")


def _headers(name: str, value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        headers = {str(key).strip(): str(text).strip() for key, text in value.items()}
        if all(re.fullmatch(r"[A-Za-z0-9_-]+", key) and text.isprintable() for key, text in headers.items()):
            return headers
    raise Invalid(f"{name} must map each header's name to one line of text.")


def _output(name: str, value: Any) -> dict[str, Any]:
    given = values.fields(name, value, _KEYS)
    kind = _choice(f"{name}.type", given.get("type"), tuple(_SCHEMES))
    output: dict[str, Any] = {"type": kind, "name": values.word(given.get("name", kind))}
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", output["name"]):
        raise Invalid(f"{name}.name must be up to 40 letters, digits, - and _.")
    if "send" in given:
        sendable = ("alerts",) if kind == "slack" else ("alerts", "events")
        output["send"] = _choice(f"{name}.send", given["send"], sendable)
    if "threshold" in given:
        output["threshold"] = _choice(f"{name}.threshold", given["threshold"], _LEVELS)
    if kind == "file":
        output["path"] = str(given.get("path", f"{_LOGS}/{output['name']}.jsonl")).strip()
        if not re.fullmatch(_LOGS + r"/\w[\w.-]*", output["path"]):
            raise Invalid(f"{name}.path must name a file in {_LOGS}, since the monitor may write nowhere else.")
    else:
        output["url"] = _url(f"{name}.url", given.get("url", ""), _SCHEMES[kind])
    if "headers" in given and kind in ("webhook", "slack"):
        output["headers"] = _headers(f"{name}.headers", given["headers"])
    if "ca_file" in given and urlsplit(output.get("url", "")).scheme in ("https", "tls"):
        output["ca_file"] = values.path(f"{name}.ca_file", given["ca_file"])
    if unused := sorted(set(given) - set(output)):
        raise Invalid(f"{name}.{unused[0]} has no meaning for an output of this type and address. Remove it.")
    return output


def _metrics(given: Mapping[str, Any]) -> dict[str, str]:
    if not values.word(given["metrics_address"] or ""):
        return {}
    try:
        address = ipaddress.ip_address(values.word(given["metrics_address"]).strip("[]"))
    except ValueError:
        raise Invalid("alerts_metrics_address must be an IP address of the monitor, or empty for none.") from None
    token = str(given["metrics_token"] or "").strip()
    if not address.is_loopback and len(token) < _MIN_TOKEN:
        raise Invalid(
            f"alerts_metrics_address is not on loopback. Set alerts_metrics_token to {_MIN_TOKEN} characters or more."
        )
    host = f"[{address}]" if address.version == 6 else address
    port = values.port("alerts_metrics_port", given["metrics_port"])
    return {"metrics_listen": f"{host}:{port}", "metrics_token": token}


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the content of the monitor's alerts.yml."""
    outputs = [_output(name, item) for name, item in values.items("alerts_outputs", given["outputs"])]
    if len(outputs) > _MAX_OUTPUTS:
        raise Invalid(f"alerts_outputs has {len(outputs)} items. Give at most {_MAX_OUTPUTS}.")
    for key in ("name", "path"):
        used = [output[key] for output in outputs if key in output]
        if len(set(used)) < len(used):
            raise Invalid(f"Two items of alerts_outputs have the same {key}. Give each a {key} of its own.")
    times = {
        key: values.duration(f"alerts_{key}", given[key]) for key in ("digest_every", "repeat_after", "silent_after")
    }
    days = values.whole_number("alerts_certificate_days", given["certificate_days"], 1, 365)
    return {"outputs": outputs, "certificate_warning": days * 86400, **times, **_metrics(given)}
