"""The figures as a table, as JSON and in the manual."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path

from lab_tools import CHECKOUT
from plots import chart

FORMAT_VERSION = 1
MANUAL = CHECKOUT / "docs/performance.md"
DIGITS = {"×": 2, "ms": 2, "s": 1, "%": 1, "MB a decoy": 2}
AXES = {
    "payload": ("Payload, KB", "Round trip, ms"),
    "pool": ("Attacks so far", "Round trip, ms"),
    "users": ("Attackers", "Users' median latency, ms"),
}


def describe_machine():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[1]
    kernel = ".".join(platform.release().split(".")[:2])
    return f"{os.cpu_count()} cores of {model}, Linux {kernel}, load {os.getloadavg()[0]:.1f} at the start"


def cells(server, figure):
    def show(number):
        return f"{number:,.{DIGITS.get(figure.unit, 0)}f}"

    bounds = [("at least", figure.at_least), ("at most", figure.at_most)]
    target = "".join(f"{words} {bound:g} {figure.unit}" for words, bound in bounds if bound is not None)
    spread = " to ".join(map(show, figure.spread))
    return [server, figure.name, f"{show(figure.value)} {figure.unit}", spread, target, figure.verdict]


@dataclass
class Part:
    rounds: int
    day: str = field(default_factory=lambda: date.today().isoformat())
    machine: str = field(default_factory=describe_machine)
    figures: dict = field(default_factory=dict)

    def markdown(self):
        rows = [["Server", "Figure", "Result", "Spread", "Target", "Verdict"]]
        rows += [cells(server, each) for server, figures in self.figures.items() for each in figures if not each.point]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
        return "\n".join([*lines, "", f"Measured on {self.day} in {self.rounds} rounds: {self.machine}."])

    def write_plots(self, folder):
        plots = {}
        for figure in (each for figures in self.figures.values() for each in figures if each.point):
            line = plots.setdefault(figure.point.plot, {}).setdefault(figure.point.line, [])
            line.append((figure.point.x, figure.value, *figure.spread))
        for name, lines in plots.items():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.svg").write_text(chart(lines, *AXES[name.split("-")[0]]))

    def as_json(self):
        figures = [
            {"server": server, **asdict(each), "value": each.value, "spread": each.spread, "verdict": each.verdict}
            for server, figures in self.figures.items()
            for each in figures
        ]
        return asdict(self) | {"figures": figures}


def write_json(path, parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {"version": FORMAT_VERSION, "parts": {name: part.as_json() for name, part in parts.items()}}
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def write_docs(name, part):
    opening, closing = f"<!-- figures: {name} -->\n", "<!-- end of figures -->"
    before, rest = MANUAL.read_text().split(opening)
    MANUAL.write_text(f"{before}{opening}{part.markdown()}\n{rest[rest.index(closing) :]}")
    part.write_plots(MANUAL.with_name("plots"))
