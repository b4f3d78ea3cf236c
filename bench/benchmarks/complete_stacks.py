"""The share of wall time with a stack that reaches its root, on Debian's own programs."""

from typing import NamedTuple

from harness.bench import RECORDING, new_bench
from harness.pages import table
from harness.programs import ROOT
from harness.rounds import interleave, summary

ROUNDS = 3
# A script of tests/programs, and how much work it is to do.
PROGRAMS = {
    "`redis-server` under `redis-benchmark`": ("redis", "4"),
    "PostgreSQL under `pgbench`": ("postgres", "4"),
    "`make -j4` of 8 C++ files": ("make", "8"),
}


class Complete(NamedTuple):
    """Each in per cent."""

    wall: float
    running: float


def record_program(script: str, amount: str) -> Complete:
    with new_bench() as bench:
        bench.run([ROOT / "tests/programs" / script, bench.folder, amount,
                   "./dwell", "record", "--backend", "bpf", "-o", RECORDING, "--"])
        return Complete(bench.complete_percent(), bench.complete_percent("state = 'running'"))


def measure(rounds: int) -> str:
    results = interleave(rounds, list(PROGRAMS), lambda case: record_program(*PROGRAMS[case]))
    return table(["Program", "% of wall time", "% of running time"],
                 ([program, summary((run.wall for run in runs), 2),
                   summary((run.running for run in runs), 2)] for program, runs in results.items()))
