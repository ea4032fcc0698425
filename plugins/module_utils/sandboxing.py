"""Find what confines a web server so that it could not divert. Runs on the node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath

from . import servers

RUN_DIR = PurePath("/run/honeyfarm")
# What a worker and its clone call that a web server otherwise does not.
SYSTEM_CALLS = {"setns", "capset", "seccomp", "mremap"}
NAMESPACES = {"user", "mnt", "net", "ipc", "uts", "cgroup", "pid"}


def _covers(paths: str) -> bool:
    return any(RUN_DIR.is_relative_to(path.lstrip("-+").partition(":")[0] or "none") for path in paths.split())


def _forbidden(setting: str, needed: set[str]) -> set[str]:
    """Return those of the needed words that a list keeps out. It allows what it names, or after ~ denies that."""
    listed = {word.partition(":")[0] for word in setting.lstrip("~").split()}
    return needed & listed if setting.startswith("~") else needed - listed if listed else set()


def unit_faults(unit: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each setting in the way, as `systemctl show` gives them, with the line that lifts it."""
    restricted = unit.get("RestrictNamespaces", "no")
    if restricted != "no" and _forbidden(restricted, NAMESPACES):
        yield "RestrictNamespaces", "RestrictNamespaces=no"
    if calls := _forbidden(unit.get("SystemCallFilter", ""), SYSTEM_CALLS):
        yield "SystemCallFilter", f"SystemCallFilter={' '.join(sorted(calls))}"
    if _forbidden(unit.get("RestrictAddressFamilies", ""), {"AF_UNIX"}):
        yield "RestrictAddressFamilies", "RestrictAddressFamilies=AF_UNIX"
    for name in ("PrivateUsers", "PrivatePIDs", "DynamicUser"):
        if unit.get(name, "no") != "no":
            yield name, f"{name}=no"
    for name in ("RootDirectory", "RootImage"):
        if unit.get(name):
            yield name, f"{name}="
    for name in ("InaccessiblePaths", "TemporaryFileSystem"):
        if _covers(unit.get(name, "")):
            yield name, f"{name}="
    read_only = unit.get("ProtectSystem") == "strict" or _covers(unit.get("ReadOnlyPaths", ""))
    if read_only and not _covers(unit.get("ReadWritePaths", "")):
        yield "ProtectSystem or ReadOnlyPaths", "ReadWritePaths=/run"


def apparmor_profile(label: str) -> str:
    """Return the profile that is enforced on a process with this label, if any."""
    return label.rpartition(" (")[0] if label.strip("\0\n").endswith(("(enforce)", "(kill)")) else ""


def blockers(server: str) -> Iterator[str]:
    name = servers.SERVERS[server].unit
    unit = dict(line.partition("=")[::2] for line in servers.run("systemctl", "show", name).stdout.splitlines())
    for setting, line in unit_faults(unit):
        yield f"The unit {name} sets {setting}, which stops diversions. Add `{line}` with `systemctl edit {name}`."
    label = Path("/proc", unit.get("MainPID", "0"), "attr/apparmor/current")
    if profile := label.exists() and apparmor_profile(label.read_text()):
        yield (
            f"The AppArmor profile {profile} confines {name}, so a clone could not enter a decoy. "
            f"Turn it off with aa-disable, and restart {name}."
        )
