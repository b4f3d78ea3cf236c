"""What real programs get done while they are recorded, with every CPU busy."""

import re
import statistics
from collections.abc import Callable

from harness.bench import RECORDING, new_bench
from harness.pages import table
from harness.peers import PERF_AT_99_HZ
from harness.programs import ROOT
from harness.rounds import interleave, summary

ROUNDS = 7
BARE, OFFCPUTIME = "None", "`offcputime`"
RECORDERS: dict[str, list[str]] = {
    BARE: [],
    "`dwell record -F 99`": ["./dwell", "record", "--backend", "bpf", "-F", "99", "-o", RECORDING,
                             "--"],
    OFFCPUTIME: ["bash", "-c", '"$@" & own=$!; /usr/sbin/offcputime -p $own >/dev/null & '
                 'wait $own; kill -9 $!', "bash"],
    "`perf record --call-graph dwarf`": [*PERF_AT_99_HZ, "--"],
}
TIMED = ["bash", "-c", 'TIMEFORMAT="took %R"; time "$@"', "bash"]


def numbers(pattern: str, output: str) -> list[float]:
    return [float(text) for text in re.findall(pattern, output)]


# A script of tests/programs, how much work it is to do, and the rate in its output.
PROGRAMS: dict[str, tuple[str, str, Callable[[str], float]]] = {
    "Redis": ("redis", "5",
              lambda output: statistics.harmonic_mean(numbers(r'"[A-Z]+","([\d.]+)"', output))),
    "PostgreSQL": ("postgres", "5", lambda output: numbers(r"tps = ([\d.]+)", output)[0]),
    "`make -j4`": ("make", "12", lambda output: 1 / numbers(r"took ([\d.]+)", output)[0]),
}


def rate(program: str, recorder: str) -> float:
    script, amount, rate_in = PROGRAMS[program]
    with new_bench() as bench:
        return rate_in(bench.run([ROOT / "tests/programs" / script, bench.folder, amount,
                                  *RECORDERS[recorder],
                                  *(TIMED if script == "make" else [])]).output)


def measure(rounds: int) -> str:
    # offcputime follows one process, or else the whole machine.
    cases = [(program, recorder) for program in PROGRAMS for recorder in RECORDERS
             if recorder != OFFCPUTIME or program == "Redis"]
    rates = interleave(rounds, cases, lambda case: rate(*case))

    def cell(program: str, recorder: str) -> str:
        if (program, recorder) not in rates:
            return ""
        bare = statistics.median(rates[program, BARE])
        return summary((100 * own / bare for own in rates[program, recorder]), 1)

    return table(["Recorder", *(f"{program}, %" for program in PROGRAMS)],
                 ([recorder, *(cell(program, recorder) for program in PROGRAMS)]
                  for recorder in RECORDERS))
