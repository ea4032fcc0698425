"""Key custody's files on one host: the service's store, and the record of where handles stand. Runs on the node."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import key_handles

STORE = Path("/var/lib/honeyfarm-keys")
CONFIG = Path("/etc/honeyfarm/keys")
SSH_HANDLES = CONFIG / "ssh-handles"
FORMAT = 1

_CLAIMS = STORE / "claims.json"
_RECORD = CONFIG / "files.json"


def read(path: Path) -> str:
    return path.read_text(encoding="latin-1") if path.is_file() else ""


def discard(path: Path, successor: Path | None = None) -> None:
    """Remove or replace a file, and overwrite its blocks unless it has another name."""
    with contextlib.ExitStack() as stack:
        old = stack.enter_context(path.open("r+b")) if path.is_file() and not path.is_symlink() else None
        if successor:
            successor.replace(path)
        else:
            path.unlink(missing_ok=True)
        if old and (status := os.fstat(old.fileno())).st_nlink == 0:
            old.write(bytes(status.st_size))
            old.flush()
            os.fsync(old.fileno())


def draft(path: Path, text: str, mode: int = 0o600) -> Path:
    """Write a new file beside the path."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".honeyfarm-")
    with open(descriptor, "w", encoding="latin-1") as file:
        file.write(text)
        file.flush()
        os.fchmod(descriptor, mode)
        os.fsync(descriptor)
    return Path(name)


def write(path: Path, text: str, mode: int = 0o600) -> None:
    draft(path, text, mode).replace(path)


def _load(path: Path) -> Any:
    content = json.loads(read(path) or json.dumps({"version": FORMAT, "entries": {}}))
    if content["version"] != FORMAT:
        raise key_handles.Unsuitable(f"is listed in {path}, which a newer release wrote. Use that release")
    return content["entries"]


def _save(path: Path, entries: Any) -> None:
    write(path, json.dumps({"version": FORMAT, "entries": entries}, indent=1) + "\n")


def held_files() -> dict[str, str]:
    """Return the mode of each TLS file that holds a handle."""
    modes = {path: key_handles.mode_of(read(Path(path))) for path in _load(_RECORD)}
    return {path: mode for path, mode in modes.items() if mode != "off"}


def record(paths: Iterable[str]) -> None:
    if (entries := sorted({*held_files(), *paths})) != _load(_RECORD):
        _save(_RECORD, entries)


def fetch(ids: Iterable[str]) -> dict[str, str]:
    return {key: text for key in ids if (text := read(STORE / f"{key}.pem"))}


def joined(text: str) -> str:
    """Return the text with the key in place of its handle, if this host has it."""
    return key_handles.join(text, fetch(handle.id for handle in key_handles.handles(text)))


def owners() -> list[str]:
    return sorted(_load(_CLAIMS))


def claim(owner: str, ids: Mapping[str, str], stored: Mapping[str, str], check_mode: bool) -> bool:
    """Keep a key for each of the owner's paths. Return whether anything changed.

    A path's previous key stays too, because a server uses it until its reload has succeeded.
    """
    if not STORE.is_dir():
        return bool(ids)
    lock = os.open(STORE, os.O_RDONLY)
    try:
        # Nodes reach their key host at the same time.
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = _load(_CLAIMS)
        mine = {path: list(dict.fromkeys([key, *before.get(owner, {}).get(path, [])]))[:2] for path, key in ids.items()}
        claims = {name: paths for name, paths in (before | {owner: mine}).items() if paths}
        wanted = {key for paths in claims.values() for keys in paths.values() for key in keys}
        new = {key: text for key, text in stored.items() if read(STORE / f"{key}.pem") != text}
        unwanted = [path for path in STORE.glob("*.pem") if path.stem not in wanted]
        changed = bool(new or unwanted or claims != before)
        if changed and not check_mode:
            for key, text in new.items():
                file = draft(STORE / key, text, 0o640)
                shutil.chown(file, group=STORE.stat().st_gid)
                file.replace(STORE / f"{key}.pem")
            _save(_CLAIMS, claims)
            for path in unwanted:
                discard(path)
            if unwanted:
                # The service forgets them too. Callers wait at its socket meanwhile.
                subprocess.run(["systemctl", "try-restart", "honeyfarm-keys.service"], check=True)
        return changed
    finally:
        os.close(lock)
