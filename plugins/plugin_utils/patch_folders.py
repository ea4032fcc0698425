"""Read and check the operator's patch folders, which are laid out like patches/."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from . import values
from .values import Invalid

# The server in each source package.
SERVERS = {"apache2": "apache", "lighttpd": "lighttpd", "nginx": "nginx"}
_EXAMPLE = "`honeyfarm patch new` writes an example."


def _folders(setting: Any) -> list[Path]:
    # A path may hold spaces, so only commas separate.
    listed = setting.strip("[] ").split(",") if isinstance(setting, str) else values.words(setting)
    folders = []
    for text in filter(None, (str(item).strip("'\" ") for item in listed)):
        folder = Path(text).expanduser()
        if not folder.is_absolute() or not folder.is_dir():
            raise Invalid(
                f"honeypatch_extra_dirs holds {text!r}. Give the absolute path of a folder on the controller."
            )
        if not any((folder / package / "series").is_file() for package in SERVERS):
            raise Invalid(f"{folder} has no series for {', '.join(SERVERS)}. List the folder that holds nginx/series.")
        folders.append(folder.resolve())
    return list(dict.fromkeys(folders))


def _patches(package: Path) -> list[str]:
    series = package / "series"
    lines = series.read_text(errors="replace").splitlines() if series.is_file() else []
    names = [line.split()[0] for line in lines if line.strip() and not line.lstrip().startswith("#")]
    for name in names:
        if name.startswith("/") or ".." in name.split("/") or not (package / name).is_file():
            raise Invalid(f"{series} lists {name!r}, which is no file below {package}. Add it, or remove the line.")
    return names


def _probe(file: Path, probe: Any) -> dict[str, Any]:
    decoy = probe.get("decoy") if isinstance(probe, dict) else None
    if not isinstance(decoy, dict) or "status" not in decoy or not {"name", "request"} <= probe.keys():
        raise Invalid(f"Each probe in {file} needs a name, a request and a decoy with a status. {_EXAMPLE}")
    if " HTTP/" not in str(probe["request"]) or max(str(probe["request"])) > "\xff":
        raise Invalid(f"A probe in {file} has no request. Write one in Latin-1 that opens as `GET / HTTP/1.1` does.")
    return dict(probe)


def _entry(file: Path, server: str) -> dict[str, Any]:
    try:
        entry = yaml.load(file.read_bytes(), Loader=yaml.CSafeLoader)
    except (OSError, yaml.YAMLError) as error:
        raise Invalid(f"{file} cannot be read. Correct this: {error}") from None
    if not isinstance(entry, dict) or not isinstance(entry.get("probes"), list):
        raise Invalid(f"{file} is no catalogue entry with a list of probes. {_EXAMPLE}")
    if not re.fullmatch(r"CVE-\d{4}-\d{4,19}", file.stem) or values.word(entry.get("id")) != file.stem.lower():
        raise Invalid(f"{file} has the id {entry.get('id')!r}. Name both after the CVE, as in CVE-2021-41773.yml.")
    return entry | {
        "id": file.stem,
        "server": values.choice(f"`server` in {file}", entry.get("server"), [server]),
        "executes": values.choice(f"`executes` in {file}", entry.get("executes"), ["never", "sometimes", "always"]),
        "opt_in": values.flag(f"`opt_in` in {file}", entry.get("opt_in")),
        "bait": values.choice(f"`bait` in {file}", entry.get("bait", "path"), ["path", "port"]),
        "needs": entry.get("needs", "Unknown"),
        "requires": [values.word(each) for each in values.words(entry.get("requires"))],
        "cannot_limit": [values.word(each) for each in values.words(entry.get("cannot_limit"))],
        "probes": [_probe(file, probe) for probe in entry["probes"]],
    }


def entries(setting: Any, shipped: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the folders' catalogue entries, each of which has its patch in the series."""
    known = {(entry["server"], entry["id"]): "honeyfarm itself" for entry in shipped}
    for folder in _folders(setting):
        for package, server in SERVERS.items():
            patches = _patches(folder / package)
            for file in sorted((folder / package).glob("cves/*.yml")):
                entry = _entry(file, server)
                if f"cves/{file.stem}.patch" not in patches:
                    raise Invalid(f"{file} would arm nothing. Add cves/{file.stem}.patch to {folder / package}/series.")
                if other := known.get((server, file.stem)):
                    raise Invalid(f"{file} repeats a honey-patch of {other}. Remove yours, and its line in series.")
                known[server, file.stem] = str(folder)
                yield entry


def build_inputs(setting: Any) -> dict[str, Any]:
    """Return the folders, and for each package the files to build with, as extra/<folder's number>/<package>/<file>."""
    folders = _folders(setting)
    inputs: dict[str, list[str]] = {}
    for number, folder in enumerate(folders):
        for package in SERVERS:
            if patches := _patches(folder / package):
                inputs.setdefault(package, []).extend(
                    f"extra/{number}/{package}/{name}" for name in ["series", *patches]
                )
    return {"folders": [str(folder) for folder in folders], "inputs": inputs}
