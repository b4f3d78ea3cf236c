"""The size of a minute of Redis, at a low rate and at dwell's default."""

import contextlib

from harness.bench import Bench, new_bench
from harness.pages import table
from harness.peers import perf_with_stacks
from harness.redis import loaded_redis
from harness.rounds import summary
from harness.targets import Report, at_least

ROUNDS = 2
SECONDS = 60
RATES = (99, 997)


def megabytes(bench: Bench) -> dict[tuple[str, int], float]:
    """Both tools record the same minute, at both rates."""
    with loaded_redis(bench) as redis, contextlib.ExitStack() as recorders:
        target = ["-p", str(redis.pid)]
        commands: dict[tuple[str, int], list[str]] = {}
        for rate in RATES:
            commands["dwell", rate] = ["./dwell", "record", "--backend=bpf", f"-F{rate}", *target,
                                       "-o", f"dwell-{rate}", "-d", f"{SECONDS}s"]
            commands["perf", rate] = [*perf_with_stacks(rate), *target, "--mmap-pages", "16M",
                                      "-o", f"perf-{rate}", "--", "sleep", str(SECONDS)]
        started = [recorders.enter_context(bench.start(words)) for words in commands.values()]
        for recorder in started:
            recorder.finish()
    return {(tool, rate): (bench.folder / f"{tool}-{rate}").stat().st_size / 1e6
            for tool, rate in commands}


def measure(rounds: int) -> Report:
    runs = []
    for _ in range(rounds):
        with new_bench() as bench:
            runs.append(megabytes(bench))
    text = table(["Rate", "dwell, MB", "perf, MB"],
                 ([f"{rate} Hz", summary((run["dwell", rate] for run in runs), 2),
                   summary((run["perf", rate] for run in runs), 1)] for rate in RATES))
    return Report(text, [at_least(200, f"A minute of Redis at {rate} Hz",
                                  "Times smaller than `perf.data`",
                                  (run["perf", rate] / run["dwell", rate] for run in runs), 0)
                         for rate in RATES])
