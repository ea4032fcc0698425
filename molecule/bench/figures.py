"""Interleaved runs, and the figures that come of them."""

import random
import statistics
from dataclasses import dataclass

RESAMPLES = 2000
ROUNDS_FOR_A_SPREAD = 5


def interleave(runs, rounds):
    """Call each of {name: run} once a round, each round starting with the next. Return {name: [result, ...]}."""
    results = {name: [] for name in runs}
    names = list(runs)
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(runs[name]())
    return results


def ratios(values, references):
    return [value / reference for value, reference in zip(values, references, strict=True)]


def differences(values, references):
    return [value - reference for value, reference in zip(values, references, strict=True)]


@dataclass
class Point:
    """Where a figure stands in a plot."""

    plot: str
    line: str
    x: float


@dataclass
class Figure:
    """The median of one sample a round, or for a deadline the worst of all samples."""

    name: str
    unit: str
    samples: list
    at_least: float | None = None
    at_most: float | None = None
    worst: bool = False
    # Such a figure is in no table.
    point: Point | None = None

    @property
    def value(self):
        if self.worst:
            return max(self.samples) if self.at_least is None else min(self.samples)
        return statistics.median(self.samples)

    @property
    def spread(self):
        """The bootstrap's 95% interval of the median, or for a deadline the range of the samples."""
        if self.worst:
            return min(self.samples), max(self.samples)
        generator, size = random.Random(0), len(self.samples)
        medians = sorted(statistics.median(generator.choices(self.samples, k=size)) for _ in range(RESAMPLES))
        return medians[RESAMPLES // 40], medians[-1 - RESAMPLES // 40]

    def meets(self, value):
        return value >= self.at_least if self.at_least is not None else value <= self.at_most

    @property
    def verdict(self):
        if self.at_least is None and self.at_most is None:
            return ""
        verdict = "met" if self.meets(self.value) else "MISSED"
        if not self.worst and len(self.samples) < ROUNDS_FOR_A_SPREAD:
            return f"{verdict}, in too few rounds"
        clear = self.worst or len({self.meets(end) for end in self.spread}) == 1
        return verdict if clear else f"{verdict}, within the noise"
