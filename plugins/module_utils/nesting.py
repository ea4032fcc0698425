"""Find out whether a host can run decoys, without changing it. Runs on the node."""

from __future__ import annotations

import ctypes
import os
import platform
import re
import signal
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

WEB_USER = 33
# The ids of runtime/internal/decoy/userns.go.
FIRST_ID, ID_COUNT = 0x7000_0000, 4000 << 16
CGROUPS = Path("/sys/fs/cgroup")
NEWTIME, NEWNS, NEWCGROUP, NEWUSER, NEWPID, NEWNET = (1 << bit for bit in (7, 17, 25, 28, 29, 30))
MS_PRIVATE_TREE = 1 << 18 | 1 << 14
SYS_OPEN_TREE, SYS_MOUNT_SETATTR, AT_FDCWD, AT_EMPTY_PATH = 428, 442, -100, 0x1000
PTRACE_SEIZE = 0x4206
OPEN_TREE_CLONE, MOUNT_ATTR_IDMAP = 1, 0x100000
NESTING = (
    "Use a virtual or physical machine. An LXD container needs security.privileged=true, security.nesting=true"
    " and the rest of the lab's profile (docs/lab.md)."
)

libc = ctypes.CDLL(None, use_errno=True)


def call(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise OSError(otherwise)


def mount(kind: str, target: str, options: str = "") -> None:
    call(libc.mount(kind.encode(), target.encode(), kind.encode(), 0, options.encode()))


def in_child(probe: Callable[[], None]) -> None:
    """Run a probe in a process of its own, and raise what it raised."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            probe()
            os._exit(0)
        except OSError as error:
            os.write(writer, (error.strerror or str(error)).encode())
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader) as complaint:
        text = complaint.read()
    require(os.waitpid(pid, 0)[1] == 0, text or "the attempt was killed")


def private_mounts() -> None:
    call(libc.unshare(NEWNS))
    call(libc.mount(None, b"/", None, MS_PRIVATE_TREE, None))


def kernel() -> None:
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    require(
        platform.machine() == "x86_64" and version >= (5, 19), f"it runs {platform.release()} on {platform.machine()}"
    )


def ids() -> None:
    ranges = [list(map(int, line.split())) for line in Path("/proc/self/uid_map").read_text().splitlines()]
    covered = any(first <= FIRST_ID and first + count >= FIRST_ID + ID_COUNT for first, _, count in ranges)
    require(covered, "it is itself an unprivileged container")


def namespaces() -> None:
    os.setuid(WEB_USER)
    call(libc.unshare(NEWUSER))
    call(libc.unshare(NEWNS | NEWNET | NEWPID | NEWCGROUP | NEWTIME))
    in_child(lambda: mount("proc", "/proc"))


def overlay() -> None:
    private_mounts()
    mount("tmpfs", "/run")
    for name in ("lower", "upper", "work", "merged"):
        os.mkdir(f"/run/{name}")
    mount("overlay", "/run/merged", "lowerdir=/run/lower,upperdir=/run/upper,workdir=/run/work")
    os.mknod("/run/merged/null", stat.S_IFCHR, os.makedev(1, 3))


def idmapped_mount() -> None:
    if (holder := os.fork()) == 0:
        call(libc.unshare(NEWUSER))
        os.kill(os.getpid(), signal.SIGSTOP)
        os._exit(0)
    os.waitpid(holder, os.WUNTRACED)
    try:
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{holder}/{name}").write_text(f"0 {FIRST_ID} 65536")
        userns = os.open(f"/proc/{holder}/ns/user", os.O_RDONLY)
    finally:
        os.kill(holder, signal.SIGKILL)
        os.waitpid(holder, 0)
    image = next(path for path in (b"/var/lib/honeyfarm-decoy", b"/var/lib") if os.path.exists(path))
    tree = call(libc.syscall(SYS_OPEN_TREE, AT_FDCWD, image, OPEN_TREE_CLONE))
    attributes = (ctypes.c_uint64 * 4)(MOUNT_ATTR_IDMAP, 0, 0, userns)
    call(libc.syscall(SYS_MOUNT_SETATTR, tree, b"", AT_EMPTY_PATH, attributes, ctypes.c_size_t(32)))


def cgroups() -> None:
    v2 = CGROUPS / "cgroup.controllers"
    for name in ("cpu", "memory", "pids"):
        usable = name in v2.read_text().split() if v2.exists() else (CGROUPS / name).exists()
        writable = os.access(CGROUPS if v2.exists() else CGROUPS / name, os.W_OK)
        require(usable and writable, f"the {name} controller is missing or read-only")


def ptrace() -> None:
    if (traced := os.fork()) == 0:
        signal.pause()
    try:
        call(libc.ptrace(PTRACE_SEIZE, traced, None, None))
    finally:
        os.kill(traced, signal.SIGKILL)
        os.waitpid(traced, 0)


PROBES = (
    (kernel, "has no suitable kernel", "Use Linux 5.19 or later on amd64."),
    (ids, "cannot nest containers", NESTING),
    (
        namespaces,
        "cannot nest containers: www-data may not make namespaces",
        "Set the sysctls user.max_user_namespaces above 0 and, where they exist, kernel.unprivileged_userns_clone=1"
        f" and kernel.apparmor_restrict_unprivileged_userns=0. If it is a container: {NESTING}",
    ),
    (overlay, "cannot nest containers: an overlay with devices cannot be made", NESTING),
    (idmapped_mount, "cannot make id-mapped mounts", "Put /var/lib/honeyfarm-decoy on ext4, XFS or Btrfs."),
    (cgroups, "cannot nest containers: it cannot limit them with cgroups", NESTING),
    (
        ptrace,
        "forbids ptrace even to root, and CRIU needs it",
        "Set kernel.yama.ptrace_scope to 2 or less, and reboot.",
    ),
)


def blockers() -> Iterator[str]:
    for probe, fault, cure in PROBES:
        try:
            in_child(probe)
        except OSError as error:
            yield f"This host {fault} ({error}), so it cannot run decoys. {cure}"
