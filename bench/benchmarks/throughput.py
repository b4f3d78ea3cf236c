"""How much work real programs lose while they are recorded at 99 Hz."""

import contextlib
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.bench import Bench, new_bench
from harness.loads import Load, compile_load, postgres_load, redis_load
from harness.pages import table
from harness.peers import offcputime, perf_with_stacks
from harness.programs import BenchError, Process
from harness.rounds import interleave, summary
from harness.targets import Report, at_least

ROUNDS = 9
BARE, DWELL, OFF_CPU = "None", "dwell", "`offcputime`"
COMPILE = "`make -j4`"

Recorder = Callable[[Bench, int], contextlib.AbstractContextManager[Process | None]]


class Run(NamedTuple):
    rate: float
    own_percent: float  # The recorder's process, of one core.


@contextlib.contextmanager
def dwell(bench: Bench, pid: int) -> Iterator[Process]:
    with bench.start_dwell("bpf", ["-F", "99", "-p", str(pid)]) as recorder:
        recorder.wait_for_output("dwell: recording")
        yield recorder
        recorder.signal(signal.SIGINT)
        recorder.finish()
    if bench.complete_percent("state = 'running'") < 95:
        raise BenchError("dwell's stacks are incomplete")


@contextlib.contextmanager
def perf(bench: Bench, pid: int) -> Iterator[Process]:
    data = bench.folder / "perf.data"
    data.unlink(missing_ok=True)
    with bench.start([*perf_with_stacks(99), "--pid", str(pid)]) as recorder:
        recorder.wait_until(lambda: data.exists() and data.stat().st_size > 0)
        yield recorder


RECORDERS: dict[str, Recorder] = {
    BARE: lambda bench, pid: contextlib.nullcontext(),
    DWELL: dwell, OFF_CPU: offcputime, "perf": perf}

# With how many CPUs each has. The recorder gets the same, and no idle time to hide in.
LOADS: dict[str, tuple[Callable[[Bench], contextlib.AbstractContextManager[Load]], int]] = {
    "Redis": (redis_load, 1), "PostgreSQL": (postgres_load, 1), COMPILE: (compile_load, 2)}


def cpu_seconds(process: Process | None) -> float:
    """Finer than the clock ticks of /proc/PID/stat."""
    tasks = Path(f"/proc/{process.pid}/task").iterdir() if process else ()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def run(bench: Bench, load: Load, name: str) -> Run:
    with RECORDERS[name](bench, load.pid) as recorder:
        load.rate()  # The last one is taken down, and this one reads the program's files.
        start, before = time.monotonic(), cpu_seconds(recorder)
        rate = load.rate()
        if recorder and recorder.has_ended():
            raise BenchError(f"{name} ended early:\n{recorder.output()}")
        return Run(rate, 100 * (cpu_seconds(recorder) - before) / (time.monotonic() - start))


@contextlib.contextmanager
def confined_to(cpus: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-cpus:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def measure_load(name: str, rounds: int) -> dict[str, list[Run]]:
    start, cpus = LOADS[name]
    # offcputime follows no children.
    recorders = [recorder for recorder in RECORDERS if (name, recorder) != (COMPILE, OFF_CPU)]
    with confined_to(cpus), new_bench() as bench, start(bench) as load:
        return interleave(rounds, recorders, lambda recorder: run(bench, load, recorder))


def measure(rounds: int) -> Report:
    rows, targets = [], []
    for name in LOADS:
        runs = measure_load(name, rounds)
        kept = {recorder: [100 * run.rate / bare.rate for run, bare in zip(its, runs[BARE])]
                for recorder, its in runs.items() if recorder != BARE}
        rows += [[name, recorder, summary(percents, 1),
                  summary((run.own_percent for run in runs[recorder]), 2)]
                 for recorder, percents in kept.items()]
        best = max(kept.keys() - {DWELL}, key=lambda peer: statistics.median(kept[peer]))
        work = f"{name} at 99 Hz"
        targets += [at_least(98, work, "% of its throughput unrecorded", kept[DWELL], 1),
                    at_least(100, work, "% of that under the cheaper peer",
                             (100 * ours / peer for ours, peer in zip(kept[DWELL], kept[best])), 1)]
    return Report(table(["Program", "Recorder", "% of its throughput unrecorded",
                         "The recorder's process, % of a core"], rows, labels=2), targets)
