"""The time from the end of a recording to its flame graph, against `perf script` alone."""

import contextlib
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from harness.bench import Bench, new_bench
from harness.loads import Load, compile_load, redis_load
from harness.pages import table
from harness.peers import PERF_SCRIPT, perf_with_stacks
from harness.rounds import interleave, summary
from harness.targets import Report, at_least

ROUNDS = 2
SECONDS = 60
FREQUENCY = 997

LOADS: dict[str, Callable[[Bench], contextlib.AbstractContextManager[Load]]] = {
    "Redis": redis_load, "`make -j4`": compile_load}


class Seconds(NamedTuple):
    to_exit: float
    flame: float
    peer: float


def time_both(name: str) -> Seconds:
    """They record the same minute. The load has ended before either is timed."""
    with new_bench() as bench:
        with LOADS[name](bench) as load, \
                bench.start_dwell("bpf", ["-F", str(FREQUENCY), "-p", str(load.pid)]) as dwell:
            dwell.wait_for_output("dwell: recording")
            with bench.start([*perf_with_stacks(FREQUENCY), "--mmap-pages", "32M", "--pid",
                              str(load.pid), "--", "sleep", str(SECONDS)]) as perf:
                while not perf.has_ended():
                    load.rate()
                perf.finish()
            load.pause()
            end = time.monotonic()
            dwell.signal(signal.SIGINT)
            dwell.finish()
            to_exit = time.monotonic() - end
        return Seconds(to_exit, bench.seconds(["./dwell", "flame", "-o", "flame.svg"]),
                       bench.seconds(PERF_SCRIPT))


def measure(rounds: int) -> Report:
    times = interleave(rounds, list(LOADS), time_both)
    text = table(["Program", "Ctrl-C to exit, s", "`dwell flame`, s", "`perf script`, s"],
                 ([name, *(summary(column, 2) for column in zip(*runs))]
                  for name, runs in times.items()))
    return Report(text, [at_least(20, f"From a minute of {name} to its flame graph",
                                  "Times as fast as `perf script`",
                                  (run.peer / (run.to_exit + run.flame) for run in runs), 1)
                         for name, runs in times.items()])
