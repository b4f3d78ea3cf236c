"""How far the time under a function is from what the function's own clock says."""

import itertools
from typing import NamedTuple

from harness.bench import WORKLOAD, Bench, new_bench
from harness.pages import table
from harness.rounds import interleave, summary

ROUNDS = 3
FUNCTIONS = ["cpu_work", "long_sleeps", "five_calls", "short_sleeps", "contended_mutex",
             "read_pipe", "deep_recursion", "take_signal"]


class Error(NamedTuple):
    percent: float
    milliseconds: float
    function: str


def worst_error(bench: Bench, backend: str, frame_pointers: str) -> Error:
    outcome = bench.record(backend, [WORKLOAD[frame_pointers], "everyday"])
    recorded = {name: int(weight) for name, weight in bench.query(f"""
        SELECT name, sum(weight) FROM samples JOIN stacks USING (stack_id),
                                      unnest({FUNCTIONS}) AS functions(name)
        WHERE event = 'wall' AND list_has_all(frames, ['main', name]) GROUP BY name""")}
    errors = []
    for function in FUNCTIONS:
        truth = outcome.figure(function)
        difference = abs(recorded.get(function, 0) - truth)
        errors.append(Error(100 * difference / truth, difference / 1e6, function))
    return max(errors)


def measure(rounds: int) -> str:
    cases = list(itertools.product(["bpf", "perf", "proc"], WORKLOAD))
    with new_bench() as bench:
        results = interleave(rounds, cases, lambda case: worst_error(bench, *case))
    return table(
        ["Backend", "Frame pointers", "Worst function's error, %", "Worst of all rounds"],
        ([f"`{backend}`", frame_pointers, summary((error.percent for error in errors), 1),
          f"`{max(errors).function}`, by {max(errors).milliseconds:.1f} ms"]
         for (backend, frame_pointers), errors in results.items()), labels=2)
