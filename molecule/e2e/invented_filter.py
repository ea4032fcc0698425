"""A filter of signatures that no node has learned."""

import base64
import json
import random
from dataclasses import dataclass

from flawed_site import word
from lab_tools import trial_program

FILTER = "/run/honeyfarm/filter"


def encoded(data):
    return base64.b64encode(data).decode()


def invented_signatures(number):
    """Overflows in parameters and headers, and marks in bodies. A tenth are of the paths under load."""

    def text(value):
        return {"text": encoded(value.encode())}

    anything = {"class": "any"}
    for index in range(number):
        path = random.choice(["/", "/login"]) if index % 10 == 0 else f"/{word(6)}/{word(5)}"
        run_of = {"class": "any", "min": random.randint(32, 1024)}
        cause = [
            {"field": ":query", "item": True, "parts": [text(f"{word(6)}="), run_of, anything]},
            {"field": f"x-{word(6).lower()}", "parts": [run_of, anything]},
            {"field": ":body", "parts": [anything, text(f"<{word(6)}%"), anything]},
        ][index % 3]
        yield {"terms": [{"field": ":path", "parts": [text(path)]}, cause]}


@dataclass
class Filter:
    content: bytes
    # A path and query that it blocks.
    blocked: str
    seconds_for_one_more: float


def invented_filter(node, number):
    signatures = list(invented_signatures(number))
    path, query = (base64.b64decode(term["parts"][0]["text"]).decode() for term in signatures[3]["terms"])
    with node.folder() as folder:
        node.run(f"install /dev/stdin {folder}/trial", stdin=trial_program("signatures").read_bytes())
        compiled = json.loads(node.run(f"{folder}/trial", stdin=json.dumps({"signatures": signatures})))
    return Filter(base64.b64decode(compiled["filter"]), f"{path}?{query}{word(1024)}", compiled["compiling"])
