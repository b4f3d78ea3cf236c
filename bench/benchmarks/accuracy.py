"""How far the time under a function is from what the function's own clock says."""

import itertools
from typing import NamedTuple

from harness.bench import WORKLOAD, Bench, new_bench
from harness.everyday import function_times
from harness.pages import table
from harness.rounds import interleave, summary

ROUNDS = 3


class Error(NamedTuple):
    percent: float
    milliseconds: float
    function: str


def worst_error(bench: Bench, backend: str, frame_pointers: str) -> Error:
    outcome = bench.record(backend, [WORKLOAD[frame_pointers], "everyday"])
    return max(Error(100 * abs(recorded - own) / own, abs(recorded - own) / 1e6, name)
               for name, own, recorded in function_times(bench, outcome))


def measure(rounds: int) -> str:
    cases = list(itertools.product(["bpf", "perf", "proc"], WORKLOAD))
    with new_bench() as bench:
        results = interleave(rounds, cases, lambda case: worst_error(bench, *case))
    return table(
        ["Backend", "Frame pointers", "Worst function's error, %", "Worst of all rounds"],
        ([f"`{backend}`", frame_pointers, summary((error.percent for error in errors), 1),
          f"`{max(errors).function}`, by {max(errors).milliseconds:.1f} ms"]
         for (backend, frame_pointers), errors in results.items()), labels=2)
