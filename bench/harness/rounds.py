"""Repeats measurements so that a drifting machine affects every case alike."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Case = TypeVar("Case")
Result = TypeVar("Result")


def interleave(rounds: int, cases: Sequence[Case],
               measure: Callable[[Case], Result]) -> dict[Case, list[Result]]:
    """Measures every case once a round. Each round starts one case later than the last."""
    results: dict[Case, list[Result]] = {case: [] for case in cases}
    for first in range(rounds):
        for step in range(len(cases)):
            case = cases[(first + step) % len(cases)]
            results[case].append(measure(case))
    return results


def summary(values: Iterable[float], digits: int = 0) -> str:
    """The median, with the range in brackets."""
    ordered = sorted(values)
    median, low, high = (f"{value:,.{digits}f}"
                         for value in (statistics.median(ordered), ordered[0], ordered[-1]))
    return median if low == high else f"{median} ({low} to {high})"
