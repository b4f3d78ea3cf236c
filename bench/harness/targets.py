"""The table of targets, to which several benchmarks each give some rows."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness import pages
from harness.rounds import summary

HEADER = ["Work", "Figure", "Target", "Measured", "Met"]
# In the order of their rows.
BENCHMARKS = ["switch_cost", "throughput", "redis_minute", "time_to_flame", "import_perf_data",
              "import_text", "short_run", "large_debug_file"]


class Report(NamedTuple):
    """What a benchmark with a target returns: its own Markdown, and its rows."""

    text: str
    rows: Sequence[Sequence[str]]


def at_most(bound: float, work: str, figure: str, values: Iterable[float],
            digits: int) -> list[str]:
    runs = list(values)
    return [work, figure, f"≤ {bound:.3g}", summary(runs, digits),
            "yes" if statistics.median(runs) <= bound else "no"]


def at_least(bound: float, work: str, figure: str, values: Iterable[float],
             digits: int) -> list[str]:
    runs = list(values)
    return [work, figure, f"≥ {bound:.3g}", summary(runs, digits),
            "yes" if statistics.median(runs) >= bound else "no"]


def table(rows: Iterable[Sequence[str]]) -> str:
    return pages.table(HEADER, rows, labels=2)


def write(rows: Iterable[Sequence[str]]) -> None:
    """Other benchmarks' rows stay as they are."""
    lines = pages.read_block("targets").splitlines()[2:]
    known = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    merged = {tuple(row[:2]): row for row in [*known, *rows]}
    pages.replace_block("targets", table(merged.values()))
