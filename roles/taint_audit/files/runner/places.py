"""Say where a clone's bytes lie: in which variable, in whose allocation, or in which mapping."""

from __future__ import annotations

import bisect
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memory import Allocation, Mapping, Memory

CALLERS_SHOWN = 4


def allocations_at(addresses: Iterable[int], allocations: list[Allocation]) -> dict[int, Allocation]:
    """The last allocation that covered each address, which is also the innermost."""
    left = sorted(addresses)
    found: dict[int, Allocation] = {}
    for allocation in reversed(allocations if left else []):
        first = bisect.bisect_left(left, allocation.block)
        last = bisect.bisect_left(left, allocation.block + allocation.size, first)
        found |= dict.fromkeys(left[first:last], allocation)
        del left[first:last]
    return found


class Places:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.bases = {mapping.name: mapping.start for mapping in reversed(memory.mappings) if mapping.name[0] == "/"}

    def mapping_at(self, address: int) -> Mapping:
        return self.memory.mappings[bisect.bisect(self.memory.mappings, address, key=lambda each: each.start) - 1]

    def symbolize(self, kind: str, addresses: set[int]) -> dict[int, Any]:
        """Ask about each address in the last object that starts before it, whose zeroed data has no file."""
        objects = sorted((start, path) for path, start in self.bases.items())
        asked = {address: objects[at - 1] for address in addresses if (at := bisect.bisect(objects, (address, "~")))}
        if not asked:
            return {}
        questions = "".join(f'{kind} "{path}" {address - start:#x}\n' for address, (start, path) in asked.items())
        command = ["llvm-symbolizer-19", "--output-style=JSON", "--no-debuginfod"]
        answers = subprocess.run(command, input=questions, stdout=subprocess.PIPE, text=True, check=True).stdout
        return dict(zip(asked, map(json.loads, answers.splitlines()), strict=True))

    def name(self, addresses: set[int], rewound: bool) -> dict[int, str]:
        """In a rewound clone, memory is what it was at start-up, whatever the worker made of it since."""
        log = self.memory.allocations
        allocated = allocations_at(addresses, log)
        if rewound:
            allocated |= allocations_at(addresses, log[: self.memory.at_start_up])
        # A return address is one past its call.
        code = self.symbolize("CODE", {at - 1 for each in allocated.values() for at in each.callers if at})
        data = self.symbolize("DATA", addresses - allocated.keys())
        return {
            address: site(allocated[address], code) if address in allocated else self.variable(address, data)
            for address in addresses
        }

    def variable(self, address: int, data: dict[int, Any]) -> str:
        symbol = data.get(address, {}).get("Data", {})
        if int(symbol.get("Size", "0"), 0):
            return f"the variable {symbol['Name']} of {Path(data[address]['ModuleName']).name}"
        return Path(self.mapping_at(address).name).name


def site(allocation: Allocation, code: dict[int, Any]) -> str:
    frames = [frame for at in allocation.callers for frame in code.get(at - 1, {}).get("Symbol", []) if frame["Line"]]
    calls = [
        f"{each['FunctionName'].removesuffix('.dfsan')} ({Path(each['FileName']).name}:{each['Line']})"
        for each in frames
    ]
    return "allocated by " + (" in ".join(calls[:CALLERS_SHOWN]) or "an uninstrumented library")
