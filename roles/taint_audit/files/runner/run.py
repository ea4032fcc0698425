"""Audit one server's build. It reads an order as JSON, so that no secret shows in a command line.

The order has package, parts, requests, without, configuration, secrets and environment.
docs/audit.md describes the report.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
# The names that HF_APPLIES() has in runtime/lib/src.
RULES = ["unmap", "copy-back", "move-back", "blank-shared", "openssl-heap", "wipe-frees", "environment", "values"]
ISOLATED = ["unshare", "--net", "--ipc", "--pid", "--mount-proc", "--kill-child"]


def trial(order: dict[str, Any], without: list[str]) -> Any:
    done = subprocess.run(
        [*ISOLATED, sys.executable, "-B", str(HERE / "trial.py"), *without],
        input=json.dumps(order),
        env=os.environ | {"PYTHONPATH": str(HERE.parents[3])},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"The audit of {order['package']} without [{', '.join(without)}] could not finish: {done.stderr}")
    return json.loads(done.stdout)


def leaks(redacted: dict[str, Any]) -> Iterator[str]:
    for clone in redacted["clones"]:
        yield from (f"{each['bytes']} foreign bytes ({each['owner']}): {each['place']}" for each in clone["foreign"])
        yield from (f"{each['secret']} is left: {'; '.join(each['places'])}" for each in clone["strings"])


def blind_spots(redacted: dict[str, Any], unredacted: dict[str, Any]) -> Iterator[str]:
    """A count of zero means something only if the audit sees what is known to be there."""
    if not all(clone["attacker_bytes"] for clone in redacted["clones"]):
        yield "the audit is blind: a clone has lost the labels of the attacker's own request"
    strings = [each for clone in unredacted["clones"] for each in clone["strings"]]
    seen = {
        each["secret"] for each in strings if each["labelled"] or each["secret"] in unredacted["planted_unlabelled"]
    }
    for name in unredacted["planted"] + unredacted["planted_unlabelled"]:
        if name not in seen:
            yield f"the audit is blind: with redaction off, it does not find {name}"


def audit(order: dict[str, Any]) -> dict[str, Any]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        wanted = [[], RULES, *([rule] for rule in order["without"])]
        redacted, unredacted, *others = pool.map(lambda without: trial(order, without), wanted)
    return {
        "problems": list(dict.fromkeys([*leaks(redacted), *blind_spots(redacted, unredacted)])),
        "redacted": redacted,
        "unredacted": unredacted,
        "without": dict(zip(order["without"], others, strict=True)),
    }


if __name__ == "__main__":
    json.dump(audit(json.load(sys.stdin)), sys.stdout)
