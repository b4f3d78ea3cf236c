"""What frame pointers give a profile, and what they cost the program."""

import itertools
import statistics
from typing import NamedTuple

from harness.bench import WORKLOAD, Bench, new_bench
from harness.everyday import function_times
from harness.pages import table
from harness.rounds import interleave, summary

ROUNDS = 3


class Unwound(NamedTuple):
    complete_percent: float
    placed_percent: float
    cpu_seconds: float


def record_everyday(bench: Bench, frame_pointers: str, unwind: str) -> Unwound:
    outcome = bench.record("bpf", [WORKLOAD[frame_pointers], "everyday"], ["--unwind", unwind])
    # Frame pointers alone do not cross a C library that was built without them, so they seldom
    # reach the root. Whether they find the program's own functions is the kinder question.
    times = function_times(bench, outcome)
    placed = sum(min(time.recorded_ns, time.own_ns) for time in times)
    own = sum(time.own_ns for time in times)
    return Unwound(bench.complete_percent(), 100 * placed / own, outcome.cpu_seconds)


def stacks_table(bench: Bench, rounds: int) -> str:
    cases = list(itertools.product(WORKLOAD, ["auto", "fp"]))
    results = interleave(rounds, cases, lambda case: record_everyday(bench, *case))
    return table(
        ["Frame pointers", "`--unwind`", "% of time with a complete stack",
         "% under `main` and the right function", "dwell's CPU ms"],
        ([frame_pointers, f"`{unwind}`", summary((run.complete_percent for run in runs), 1),
          summary((run.placed_percent for run in runs), 1),
          summary(run.cpu_seconds * 1e3 for run in runs)]
         for (frame_pointers, unwind), runs in results.items()), labels=2)


def run_time_table(bench: Bench, rounds: int) -> str:
    # The runs are short and the difference is small, so there are more of them.
    times = interleave(5 * rounds, list(WORKLOAD), lambda case: bench.run(
        [WORKLOAD[case], "small_calls"]).figure("small_calls") / 1e6)
    base = statistics.median(times["omitted"])
    return table(["Frame pointers", "ms for a call-heavy workload, unrecorded", "Ratio"],
                 ([case, summary(runs), f"{statistics.median(runs) / base:.3f}"]
                  for case, runs in times.items()))


def measure(rounds: int) -> str:
    with new_bench() as bench:
        return f"{stacks_table(bench, rounds)}\n\n{run_time_table(bench, rounds)}"
