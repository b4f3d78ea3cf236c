"""The CPU time that the rootless backends take, with 500 idle threads and two busy ones."""

import time
from typing import NamedTuple

from harness.bench import Bench, new_bench
from harness.pages import table
from harness.rounds import interleave, summary

ROUNDS = 3
SECONDS = 6


class Cost(NamedTuple):
    """Each in per cent of one core."""

    steady: float
    overall: float


def record_threads(bench: Bench, backend: str) -> Cost:
    start = time.monotonic()
    with bench.start_dwell(backend, ["--", "./workload", "idle_and_busy", str(SECONDS)]) as dwell:
        dwell.wait_for_output("ready")
        time.sleep(1)
        since, before = time.monotonic(), dwell.cpu_seconds()
        time.sleep(SECONDS - 2)
        steady = (dwell.cpu_seconds() - before) / (time.monotonic() - since)
        overall = dwell.finish().cpu_seconds / (time.monotonic() - start)
    return Cost(100 * steady, 100 * overall)


def measure(rounds: int) -> str:
    with new_bench() as bench:
        results = interleave(rounds, ["perf", "proc"], lambda case: record_threads(bench, case))
    return table(
        ["Backend", "% of a core while recording", f"% over a {SECONDS} s run, with start and end"],
        ([f"`{backend}`", summary((cost.steady for cost in costs), 1),
          summary((cost.overall for cost in costs), 1)] for backend, costs in results.items()))
