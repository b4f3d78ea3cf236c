"""The recorder's memory, file and time to finish, on Redis under full load."""

import signal
import time
from dataclasses import dataclass

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.redis import loaded_redis
from harness.rounds import interleave, summary

ROUNDS = 2
SECONDS = [3, 30]


@dataclass(frozen=True)
class Footprint:
    peak_bytes: int
    seconds_to_finish: float
    file_bytes: int


def record_redis(bench: Bench, seconds: int) -> Footprint:
    with loaded_redis(bench) as redis, bench.attach(redis) as dwell:
        time.sleep(seconds)
        end = time.monotonic()
        dwell.signal(signal.SIGINT)
        peak_bytes = dwell.finish().peak_bytes
        ready = time.monotonic()
    return Footprint(peak_bytes, ready - end, (bench.folder / RECORDING).stat().st_size)


def measure(rounds: int) -> str:
    with new_bench() as bench:
        results = interleave(rounds, SECONDS, lambda seconds: record_redis(bench, seconds))
    return table(
        ["Recording", "Peak resident MB", "ms from Ctrl-C to exit", "File MB"],
        ([f"{seconds} s", summary(run.peak_bytes / 1e6 for run in runs),
          summary(run.seconds_to_finish * 1e3 for run in runs),
          summary((run.file_bytes / 1e6 for run in runs), 1)] for seconds, runs in results.items()))
