"""How long each analysis takes on a trace of ten million events."""

import time

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.programs import BenchError
from harness.rounds import interleave, summary

ROUNDS = 3
EVENTS = 10_000_000
COMMANDS = ["report", "flame -o out.svg", "locks", "locks --tree", "why", "why --slowest",
            "syscalls", "idle", "io", "latency", f"diff {RECORDING}"]


def record_trace(bench: Bench) -> int:
    """Returns the number of events."""
    bench.record("bpf", ["./workload", "busy_service", "."], ["--trace"])
    events = int(bench.query("SELECT value FROM meta WHERE key = 'trace_events'")[0][0])
    if events < EVENTS:
        raise BenchError(f"the trace has only {events} events")
    return events


def milliseconds(bench: Bench, command: str) -> float:
    start = time.monotonic()
    bench.run(["./dwell", *command.split(), RECORDING])
    return 1000 * (time.monotonic() - start)


def measure(rounds: int) -> str:
    with new_bench() as bench:
        events = record_trace(bench)
        times = interleave(rounds, COMMANDS, lambda command: milliseconds(bench, command))
    return table(["Command", f"ms on {events / 1e6:.1f} million events"],
                 [[f"`{command}`", summary(times[command])] for command in COMMANDS])
