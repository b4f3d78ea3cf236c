"""How long 2 GB of `perf script` text take to import, against counting its lines."""

import itertools
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.programs import BenchError, Outcome
from harness.rounds import interleave, summary
from harness.targets import Report, at_most

ROUNDS = 5
# The variable is for trying the benchmark out.
BYTES = int(os.environ.get("DWELL_BENCH_TEXT_MB", "2000")) * 1_000_000
TEXT = "perf.txt"
FUNCTIONS = 20_000
CALL_PATHS = 100_000
COMMANDS = {"wc -l": ["wc", "-l", TEXT],
            "dwell import": ["./dwell", "import", TEXT, "-o", RECORDING]}


@dataclass(frozen=True)
class Cost:
    seconds: float
    outcome: Outcome


def frame(function: int, offset: int) -> str:
    return (f"\t{0x400000 + function * 256 + offset:16x} service::Part{function % 97}::"
            f"method_{function}+{offset:#x} (/usr/lib/libservice{function % 7}.so)\n")


def call_paths(chance: random.Random) -> list[str]:
    """The callers of a service's samples: a tree, in which each path branches off another."""
    paths: list[list[str]] = [[]]
    while len(paths) < CALL_PATHS:
        parent = chance.choice(paths)
        callers = parent[chance.randrange(4):][-40:]
        paths.append([frame(chance.randrange(FUNCTIONS), 16 * chance.randrange(4))
                      for _ in range(chance.randrange(1, 7))] + callers)
    return ["".join(path) for path in paths]


def samples() -> Iterator[str]:
    """The n-th hottest path has 1/n of the hottest one's samples."""
    chance = random.Random(1)
    paths = call_paths(chance)
    chance.shuffle(paths)
    ranks = range(CALL_PATHS)
    shares = list(itertools.accumulate(1 / (rank + 1) for rank in ranks))
    microseconds = itertools.count(1_000_000_000, 250)
    while True:
        for rank in chance.choices(ranks, cum_weights=shares, k=10_000):
            thread = chance.randrange(64)
            yield (f"worker {thread % 8} {5000 + thread:7} [{thread % 16:03}] "
                   f"{next(microseconds) / 1e6:12.6f}: {chance.randrange(900_000, 1_100_000):10} "
                   f"cycles: \n{frame(rank % FUNCTIONS, 4 * chance.randrange(8))}{paths[rank]}\n")


def write_text(path: Path) -> int:
    """Returns the number of samples."""
    size = 0
    with path.open("w") as file:
        for count, sample in enumerate(samples(), 1):
            size += file.write(sample)
            if size >= BYTES:
                break
    return count


def cost(bench: Bench, command: str) -> Cost:
    if command != "wc -l":
        (bench.folder / RECORDING).unlink(missing_ok=True)
    start = time.monotonic()
    outcome = bench.run(COMMANDS[command])
    return Cost(time.monotonic() - start, outcome)


def measure(rounds: int) -> Report:
    with new_bench() as bench:
        with ProcessPoolExecutor(1) as elsewhere:  # It takes more memory than the import.
            written = elsewhere.submit(write_text, bench.folder / TEXT).result()
        costs = interleave(rounds, list(COMMANDS), lambda command: cost(bench, command))
        read = int(bench.query("SELECT count(*) FROM samples WHERE event = 'cycles'")[0][0])
    if read != written:
        raise BenchError(f"the import has {read} of {written} samples")
    imports, counts = costs["dwell import"], costs["wc -l"]
    text = table(["Text", "`wc -l`, s", "`dwell import`, s", "Peak resident MB"],
                 [[f"{BYTES / 1e6:,.0f} MB, {written:,} samples",
                   summary((run.seconds for run in counts), 2),
                   summary((run.seconds for run in imports), 2),
                   summary(run.outcome.peak_bytes / 1e6 for run in imports)]])
    ratios = (ours.seconds / peer.seconds for ours, peer in zip(imports, counts))
    return Report(text, [at_most(15, "Import of `perf script` text", "Time, against `wc -l`",
                                 ratios, 1)])
