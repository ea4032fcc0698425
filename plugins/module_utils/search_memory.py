"""Search processes and files for byte strings. Run it as root on a node; it needs only Python.

It reads JSON, so that no secret shows in a command line:

    {"needles": {"LABEL": ["HEX", ...]}, "pids": [123], "paths": ["/a/file/or/folder"]}

and prints how much it read and where each label was found, never the bytes themselves:

    {"bytes": 4096, "found": [{"label": "LABEL", "target": "123", "place": "[heap]", "address": 94000000000000}]}

A process is held still while it is read: every mapping, whatever its protection, and every thread's registers.
"""

from __future__ import annotations

import ctypes
import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

PAGE = 4096
CHUNK = 1024 * PAGE
ZERO_PAGE = bytes(PAGE)
MAX_NEEDLE = PAGE
MAX_HITS_PER_NEEDLE = 16

PTRACE_DETACH, PTRACE_GETREGSET, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4204, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000
REGISTER_SETS = {"general registers": 1, "vector registers": 0x202}
# The kernel's own pages, which cannot be read through /proc.
KERNEL_PAGES = {"[vvar]", "[vvar_vclock]", "[vsyscall]"}
MAPPING = re.compile(
    r"^(?P<start>[0-9a-f]+)-(?P<end>[0-9a-f]+) (?P<rights>\S+) \S+ \S+ (?P<inode>\d+) *(?P<name>[^\n]*)"
    r".*?^Rss: +(?P<resident>\d+).*?^Swap: +(?P<swapped>\d+)",
    re.MULTILINE | re.DOTALL,
)

libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = [ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p]


class Piece(NamedTuple):
    place: str
    address: int
    data: bytes


def ptrace(request: int, thread: int, address: int = 0, data: int = 0) -> None:
    if libc.ptrace(request, thread, address, data) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"cannot trace thread {thread}: {os.strerror(number)}")


@contextmanager
def held_still(thread: int) -> Iterator[int]:
    ptrace(PTRACE_SEIZE, thread)
    ptrace(PTRACE_INTERRUPT, thread)
    _, status = os.waitpid(thread, WAIT_FOR_THREADS)
    # With no event in its upper bits, the stop is for a signal that the thread must still get.
    pending = 0 if status >> 16 else os.WSTOPSIG(status)
    try:
        yield thread
    finally:
        ptrace(PTRACE_DETACH, thread, 0, pending)


def registers(thread: int) -> Iterator[Piece]:
    for place, number in REGISTER_SETS.items():
        buffer = ctypes.create_string_buffer(1 << 16)
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), len(buffer))
        ptrace(PTRACE_GETREGSET, thread, number, ctypes.addressof(vector))
        yield Piece(place, 0, buffer.raw[: vector[1]])


def without_zero_pages(place: str, address: int, data: bytes) -> Iterator[Piece]:
    """Each piece keeps a page on either side, for a needle that starts or ends with zeros."""
    used = bytes(not data.startswith(ZERO_PAGE, at) for at in range(0, len(data), PAGE))
    for run in re.finditer(b"\x01+", used):
        start = max(run.start() - 1, 0) * PAGE
        yield Piece(place, address + start, data[start : (run.end() + 1) * PAGE])


def read_range(descriptor: int, place: str, start: int, end: int) -> Iterator[Piece]:
    """Chunks overlap, so that no needle is cut in two."""
    for at in range(start, end, CHUNK):
        size = min(CHUNK + MAX_NEEDLE, end - at)
        data = os.pread(descriptor, size, at)
        yield from without_zero_pages(place, at, data)
        if len(data) < size:
            raise OSError(errno.EIO, f"cannot read {place} at {at + len(data):#x}")


def mappings(pid: int) -> Iterator[Piece]:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for mapping in MAPPING.finditer(Path(f"/proc/{pid}/smaps").read_text(errors="replace")):
            untouched = mapping["resident"] == mapping["swapped"] == "0"
            # Private memory that has no file and no page is all zeros.
            if mapping["name"] in KERNEL_PAGES or (untouched and mapping["inode"] == "0"):
                continue
            place = mapping["name"] or f"anonymous {mapping['rights']}"
            yield from read_range(memory.fileno(), place, int(mapping["start"], 16), int(mapping["end"], 16))


def read_process(pid: int) -> list[Piece]:
    with ExitStack() as stack:
        threads = [stack.enter_context(held_still(int(name))) for name in os.listdir(f"/proc/{pid}/task")]
        return [*(piece for thread in threads for piece in registers(thread)), *mappings(pid)]


def read_files(path: Path) -> Iterator[Piece]:
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if not file.is_dir():
            with file.open("rb", buffering=0) as opened:
                yield from read_range(opened.fileno(), str(file), 0, file.stat().st_size)


def addresses_of(needle: bytes, pieces: Iterable[Piece]) -> list[tuple[str, int]]:
    hits: dict[tuple[str, int], None] = {}
    for piece in pieces:
        at = -1
        while len(hits) < MAX_HITS_PER_NEEDLE and (at := piece.data.find(needle, at + 1)) >= 0:
            hits[piece.place, piece.address + at] = None
    return list(hits)


def search(order: dict[str, Any]) -> dict[str, Any]:
    needles = [(label, bytes.fromhex(text)) for label, texts in order["needles"].items() for text in texts]
    for label, needle in needles:
        if len(needle) > MAX_NEEDLE or not any(needle):
            raise ValueError(f"a needle of {label!r} is empty, all zeros or longer than {MAX_NEEDLE} bytes")
    targets = {str(pid): read_process(pid) for pid in order.get("pids", [])}
    targets |= {path: list(read_files(Path(path))) for path in order.get("paths", [])}
    return {
        "bytes": sum(len(piece.data) for pieces in targets.values() for piece in pieces),
        "found": [
            {"label": label, "target": target, "place": place, "address": address}
            for target, pieces in targets.items()
            for label, needle in needles
            for place, address in addresses_of(needle, pieces)
        ],
    }


if __name__ == "__main__":
    try:
        json.dump(search(json.load(sys.stdin)), sys.stdout)
    except (OSError, ValueError) as fault:
        sys.exit(f"the search failed: {fault}")
