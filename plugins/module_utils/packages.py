"""Ask dpkg and apt about packages, and find honeyfarm's repository. Runs on the node."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from .servers import run

SUFFIX = "+honeyfarm"
# Each build is a signed repository in a folder of its own here. The source file names the one in use.
BUILDS = Path("/var/lib/honeyfarm-packages")
SOURCE = Path("/etc/apt/sources.list.d/honeyfarm.list")
# The packages that the host had before the first of ours.
FOUND = BUILDS / "found"
SERVER_SOURCES = ("nginx", "apache2", "lighttpd")


class Package(NamedTuple):
    name: str
    version: str
    state: str
    source: str
    maintainer: str
    left_out: str
    wanted: str


def installed(*names: str) -> list[Package]:
    """Return those of the named packages, or of all, whose programs are on the node."""
    fields = "Package Version db:Status-Status source:Package Maintainer Honeyfarm-Left-Out db:Status-Want"
    layout = "\t".join(f"${{{field}}}" for field in fields.split())
    # dpkg-query fails when it does not know one of the names, and still lists the others.
    rows = run("dpkg-query", "--show", f"--showformat={layout}\n", *names).stdout.splitlines()
    packages = [Package(*row.split("\t")) for row in rows]
    return [package for package in packages if package.state not in ("not-installed", "config-files")]


def left_out(name: str) -> list[str]:
    """Return the CVEs whose patches the installed package was built without."""
    return [cve for package in installed(name) for cve in package.left_out.split()]


def candidates(names: list[str]) -> dict[str, str]:
    """Return the version of each package that apt would give a host that has none."""
    if not names:
        return {}
    no_cache = ("-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=")
    policy = run("env", "LC_ALL=C", "apt-cache", *no_cache, "-o", "Dir::State::status=/dev/null", "policy", *names)
    return dict(re.findall(r"(?m)^(\S+):\n.*\n +Candidate: (\d\S*)$", policy.stdout))


def is_newer(version: str, than: str) -> bool:
    """Compare the versions of Debian's that two packages were made from."""
    version, than = (each.partition(SUFFIX)[0] for each in (version, than))
    return version != than and run("dpkg", "--compare-versions", version, "gt", than).returncode == 0


def build_in_use() -> str:
    found = re.search(rf"file:{BUILDS}/(\w+) ", SOURCE.read_text() if SOURCE.exists() else "")
    return found[1] if found else ""
