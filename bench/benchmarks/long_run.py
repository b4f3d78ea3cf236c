"""The recorder's memory over an hour, in which processes, threads and libraries come and go."""

import os
import signal
import time

from harness.bench import RECORDING, new_bench
from harness.pages import table
from harness.programs import ROOT, Process, status_bytes
from harness.rounds import summary

ROUNDS = 1
# The variable is for trying the benchmark out.
MINUTES = float(os.environ.get("DWELL_BENCH_MINUTES", "60"))
PARTS = 6
# The kernel may take back pages of files, which would hide growth in the first.
FIELDS = {"VmRSS": "Resident MB", "RssAnon": "Of that, not from files"}
LOOP = """while sleep 0.5; do
  ./workload brief_processes 3; ./workload crowd 4 2; ./workload short_sleeps 100
  ./workload plugins "$1"
done >/dev/null"""


def watch(process: Process, seconds: float) -> list[list[float]]:
    """Not once a second, which would be in step with the commits."""
    readings = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.77)
        readings.append([status_bytes(process.pid, field) / 1e6 for field in FIELDS])
    return readings


def measure(rounds: int) -> str:
    parts: list[list[list[float]]] = [[] for _ in range(PARTS)]
    plugin = ROOT / "build/tests/workloads/libfirst_plugin.so"
    for _ in range(rounds):
        with new_bench() as bench, bench.start(["sh", "-c", LOOP, "sh", plugin]) as target, \
                bench.attach(target) as dwell:
            for part in parts:
                part += watch(dwell, 60 * MINUTES / PARTS)
            dwell.signal(signal.SIGINT)
            dwell.finish()
            threads, samples = bench.query("SELECT (SELECT count(*) FROM threads), count(*) "
                                           "FROM samples")[0]
            megabytes = (bench.folder / RECORDING).stat().st_size / 1e6
    text = table(["Minutes", *FIELDS.values()],
                 ([f"{MINUTES * i / PARTS:g} to {MINUTES * (i + 1) / PARTS:g}",
                   *(summary(column) for column in zip(*part))] for i, part in enumerate(parts)))
    return (f"{text}\n\nThe recording has {int(threads):,} threads and {int(samples):,} samples, "
            f"in {megabytes:.0f} MB.")
