"""What one clone holds. Nothing here returns a byte of the clone's."""

from __future__ import annotations

import bisect
from collections import Counter
from typing import Any

from memory import ATTACKER, CLIENT, OPERATOR, Memory
from places import Places

from plugins.module_utils.search_memory import addresses_of

OWNERS = {CLIENT: "other clients", OPERATOR: "operator", CLIENT | OPERATOR: "other clients and operator"}


def examine(memory: Memory, planted: dict[str, list[bytes]], rewound: bool) -> dict[str, Any]:
    foreign = [run for run in memory.runs if run.label != ATTACKER]
    hits = {
        name: [hit for needle in needles for hit in addresses_of(needle, memory.pieces)]
        for name, needles in planted.items()
    }
    addresses = {run.address for run in foreign} | {address for found in hits.values() for _, address in found}
    places = Places(memory).name({address for address in addresses if address >= memory.mappings[0].start}, rewound)

    sizes: Counter[tuple[str, str]] = Counter()
    for run in foreign:
        sizes[OWNERS[run.label & ~ATTACKER], places[run.address]] += run.size

    def is_labelled(address: int) -> bool:
        at = bisect.bisect(foreign, address, key=lambda run: run.address)
        return at > 0 and address < foreign[at - 1].address + foreign[at - 1].size

    return {
        "foreign_bytes": sizes.total(),
        "attacker_bytes": sum(run.size for run in memory.runs if run.label == ATTACKER),
        "foreign": [{"owner": owner, "place": place, "bytes": size} for (owner, place), size in sizes.most_common()],
        "strings": [
            {
                "secret": name,
                "labelled": any(is_labelled(address) for _, address in found),
                "places": sorted({places.get(address, place) for place, address in found}),
            }
            for name, found in hits.items()
            if found
        ],
    }
