"""How the recorder's and the report's costs grow at ten times the input."""

import shutil
import statistics
from collections.abc import Callable
from typing import NamedTuple

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.programs import ROOT
from harness.rounds import interleave

ROUNDS = 3


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float
    report_seconds: float


def with_libraries(bench: Bench, count: int) -> list[str]:
    paths = [f"./plugin{number}.so" for number in range(count)]
    for path in paths:
        shutil.copy(ROOT / "build/tests/workloads/libfirst_plugin.so", bench.folder / path)
    return ["--", "./workload", "plugins", *paths]


# The usual amount, and the arguments of `dwell record` for an amount.
INPUTS: dict[str, tuple[int, Callable[[Bench, int], list[str]]]] = {
    "threads": (1000, lambda _, count: ["--", "./workload", "idle_and_busy", "2", str(count)]),
    "processes": (200, lambda _, count: ["--", "./workload", "brief_processes", str(count)]),
    "modules": (50, with_libraries),
    "seconds": (3, lambda _, count: ["--", "./workload", "idle_and_busy", str(count)]),
    "traced batches": (3000, lambda _, count: ["--trace", "--", "./workload", "busy_service", ".",
                                               str(count)]),
}


def cost(bench: Bench, name: str, factor: int) -> Cost:
    usual, arguments = INPUTS[name]
    with bench.start_dwell("bpf", arguments(bench, usual * factor)) as dwell:
        outcome = dwell.finish()
    return Cost(outcome.cpu_seconds, outcome.peak_bytes / 1e6,
                bench.seconds(["./dwell", "report", RECORDING]))


def measure(rounds: int) -> str:
    with new_bench() as bench:
        costs = interleave(rounds, [(name, factor) for name in INPUTS for factor in (1, 10)],
                           lambda case: cost(bench, *case))

    def cell(name: str, column: int, digits: int) -> str:
        small, large = (statistics.median(run[column] for run in costs[name, factor])
                        for factor in (1, 10))
        return f"{small:,.{digits}f} to {large:,.{digits}f} ({large / small:.1f}x)"

    return table(["Input", "Recorder's CPU seconds", "Peak resident MB", "`report`, s"],
                 ([f"{usual:,} to {10 * usual:,} {name}", cell(name, 0, 2), cell(name, 1, 0),
                   cell(name, 2, 2)] for name, (usual, _) in INPUTS.items()))
