"""A minute of Redis at 99 Hz: the file's size, and the time from its end to an answer."""

import signal
import time
from typing import NamedTuple

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.peers import PERF_AT_99_HZ, PERF_SCRIPT
from harness.redis import loaded_redis
from harness.rounds import summary

ROUNDS = 2
SECONDS = 60


class Result(NamedTuple):
    file_bytes: int
    seconds: float


def record_with_both(bench: Bench) -> tuple[Result, Result]:
    """They record the same minute. The load has ended before either is timed."""
    for name in (RECORDING, "perf.data"):
        (bench.folder / name).unlink(missing_ok=True)
    with loaded_redis(bench) as redis, \
            bench.start_dwell("bpf", ["-F", "99", "-p", str(redis.pid)]) as dwell:
        dwell.wait_for_output("dwell: recording")
        bench.run([*PERF_AT_99_HZ, "--pid", str(redis.pid), "--", "sleep", str(SECONDS)])
        redis.signal(signal.SIGSTOP)
        end = time.monotonic()
        dwell.signal(signal.SIGINT)
        dwell.finish()
        bench.run(["./dwell", "flame", "-o", "flame.svg"])
        ours = time.monotonic() - end
    return (Result((bench.folder / RECORDING).stat().st_size, ours),
            Result((bench.folder / "perf.data").stat().st_size, bench.seconds(PERF_SCRIPT)))


def measure(rounds: int) -> str:
    with new_bench() as bench:
        runs = [record_with_both(bench) for _ in range(rounds)]
    sizes = [(ours.file_bytes / 1e6, peer.file_bytes / 1e6) for ours, peer in runs]
    times = [(ours.seconds, peer.seconds) for ours, peer in runs]
    return table(["", "dwell", "perf", "perf's, against dwell's"],
                 ([title, summary((ours for ours, _ in pairs), 2),
                   summary((peer for _, peer in pairs), 2),
                   summary((peer / ours for ours, peer in pairs), 1)]
                  for title, pairs in (("File, MB", sizes), ("From the end, s", times))))
