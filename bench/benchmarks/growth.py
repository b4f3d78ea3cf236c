"""How dwell's costs grow when a recording has ten times as much of one thing."""

import re
import signal
from collections.abc import Callable
from typing import NamedTuple

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.programs import ROOT, BenchError
from harness.rounds import interleave, summary

ROUNDS = 3


class Input(NamedTuple):
    usual: int
    workload: Callable[[Bench, int], list[str]]
    counted_by: str  # A query that must give at least the amount that was asked for.
    options: tuple[str, ...] = ()


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float
    file_megabytes: float
    report_seconds: float


def plugins(bench: Bench, count: int) -> list[str]:
    """Copies of one library, each with a build id of its own."""
    library = (ROOT / "build/tests/workloads/libfirst_plugin.so").read_bytes()
    note = re.search(rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0", library)
    if not note:
        raise BenchError("the plugin has no build id")
    for number in range(count):
        (bench.folder / f"{number}.so").write_bytes(
            library[:note.end()] + number.to_bytes(4, "big") + library[note.end() + 4:])
    return ["plugins", *(f"./{number}.so" for number in range(count))]


INPUTS = {
    "Threads": Input(1000, lambda _, count: ["idle_and_busy", "2", str(count)],
                     "SELECT count(*) FROM threads"),
    "Processes": Input(100, lambda _, count: ["brief_processes", str(count)],
                       "SELECT count(DISTINCT pid) FROM threads"),
    "Libraries": Input(100, plugins, "SELECT count(DISTINCT build_id) FROM modules"),
    "Seconds": Input(3, lambda _, count: ["idle_and_busy", str(count), "10"],
                     "SELECT max(end_ts) // 1_000_000_000 FROM threads"),
    "Traced system calls": Input(400_000, lambda _, count: ["pingpong", str(count // 4)],
                                 "SELECT count(*) FROM syscalls", ("--trace",)),
}


def cost(bench: Bench, name: str, factor: int) -> Cost:
    given = INPUTS[name]
    amount = given.usual * factor
    with bench.start(["./workload", "when_told", *given.workload(bench, amount)]) as target:
        target.wait_for_output("ready")
        with bench.start_dwell("bpf", [*given.options, "-p", str(target.pid)]) as dwell:
            dwell.wait_for_output("dwell: recording")
            target.signal(signal.SIGUSR1)
            target.finish()
            outcome = dwell.finish()
    if (found := int(bench.query(given.counted_by)[0][0])) < amount:
        raise BenchError(f"{name}: the recording has {found} of {amount}:\n{outcome.output}")
    return Cost(outcome.cpu_seconds, outcome.peak_bytes / 1e6,
                (bench.folder / RECORDING).stat().st_size / 1e6,
                bench.seconds(["./dwell", "report"]))


def measure(rounds: int) -> str:
    with new_bench() as bench:
        costs = interleave(rounds, [(name, factor) for name in INPUTS for factor in (1, 10)],
                           lambda case: cost(bench, *case))
    return table(["Of", "Amount", "Recorder's CPU, s", "Its peak MB", "File, MB", "`report`, s"],
                 ([name, f"{INPUTS[name].usual * factor:,}",
                   *(summary(column, digits) for column, digits in zip(zip(*runs), (2, 0, 1, 2)))]
                  for (name, factor), runs in costs.items()))
