"""Read a clone from outside: its bytes, their labels and its log of allocations. See runtime/lib/audit."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from plugins.module_utils.search_memory import KERNEL_PAGES, MAPPING, Piece, held_still, read_range, registers

ATTACKER, CLIENT, OPERATOR = 1, 2, 4
PROGRAM_RANGES = [range(0x010000000000), range(0x510000000000, 0x600000000000), range(0x740000000000, 0x800000000000)]
TO_LABELS = 0x500000000000
ALLOCATIONS_AT, ALLOCATIONS_MAX = 0x400000000000, 1 << 24
ALLOCATION = struct.Struct("<6Q")
SAME_LABEL = re.compile(rb"([^\0])\1*", re.DOTALL)


class Mapping(NamedTuple):
    start: int
    end: int
    name: str


class Run(NamedTuple):
    """Neighbouring bytes with one label."""

    address: int
    size: int
    label: int


class Allocation(NamedTuple):
    block: int
    size: int
    callers: list[int]


class Memory:
    def __init__(self, pid: int) -> None:
        self.mappings: list[Mapping] = []
        self.runs: list[Run] = []
        with held_still(pid), open(f"/proc/{pid}/mem", "rb", buffering=0) as file:
            self.pieces: list[Piece] = list(registers(pid))
            for found in MAPPING.finditer(Path(f"/proc/{pid}/smaps").read_text(errors="replace")):
                kind = "shared memory" if found["rights"].endswith("s") else found["name"] or "anonymous memory"
                mapping = Mapping(int(found["start"], 16), int(found["end"], 16), kind)
                # Private memory that has no file and no page is all zeros.
                empty = found["resident"] == found["swapped"] == found["inode"] == "0"
                is_code = "x" in found["rights"] and "w" not in found["rights"] and found["inode"] != "0"
                if (
                    not (empty or is_code)
                    and kind not in KERNEL_PAGES
                    and any(mapping.start in part for part in PROGRAM_RANGES)
                ):
                    self.mappings.append(mapping)
                    self.pieces += read_range(file.fileno(), kind, mapping.start, mapping.end)
                    self.runs += read_labels(file.fileno(), mapping)
            count, self.at_start_up = struct.unpack("<2Q", os.pread(file.fileno(), 16, ALLOCATIONS_AT))
            log = os.pread(file.fileno(), min(count, ALLOCATIONS_MAX) * ALLOCATION.size, ALLOCATIONS_AT + 16)
            self.allocations = [Allocation(block, size, rest) for block, size, *rest in ALLOCATION.iter_unpack(log)]


def read_labels(descriptor: int, mapping: Mapping) -> Iterator[Run]:
    start, done = mapping.start ^ TO_LABELS, 0
    for piece in read_range(descriptor, "labels", start, start + mapping.end - mapping.start):
        base = piece.address ^ TO_LABELS
        # Pieces overlap.
        for found in SAME_LABEL.finditer(piece.data, max(done - base, 0)):
            yield Run(base + found.start(), len(found[0]), found[0][0])
            done = base + found.end()
