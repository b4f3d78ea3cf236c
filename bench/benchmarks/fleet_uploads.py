"""How long one server takes for a minute's uploads of 10,000 hosts."""

import time

from harness.bench import Bench, new_bench
from harness.fleet import STORES, new_store, serve
from harness.pages import table
from harness.programs import BenchError
from harness.rounds import summary

ROUNDS = 3
HOSTS = 10_000


def row_of(bench: Bench, name: str, minutes: int) -> list[str]:
    """A round is one more minute on the same store. The first also brings every stack's text."""
    start = int(time.time()) - 60 * (minutes + 1)
    seconds, cpu_seconds, sent, rows, total = [], [], 0, 0, 0
    with new_store(bench, name) as store, serve(bench, store) as server:
        for minute in range(minutes):
            began, used = time.monotonic(), server.process.cpu_seconds()
            truth = server.simulate(HOSTS, start + 60 * minute, 1, 60)
            seconds.append(time.monotonic() - began)
            cpu_seconds.append(server.process.cpu_seconds() - used)
            sent += truth.figure("bytes")
            rows += truth.figure("rows")
            total += truth.figure("total")
        if server.ask(["top", "--idle"])["total"] != total:
            raise BenchError(f"{name}'s total is not that of the uploads")
        peak_bytes = server.stop().peak_bytes
        uploads = HOSTS * minutes
        return [name, summary(seconds, 1), summary(cpu_seconds, 1), f"{peak_bytes / 1e6:,.0f}",
                f"{sent / uploads / 1e3:.1f}", f"{rows / uploads:.0f}",
                f"{store.size() / uploads / 1e3:.1f}"]


def measure(rounds: int) -> str:
    with new_bench() as bench:
        return table(["Store", f"Seconds for {HOSTS:,} uploads", "The server's CPU seconds",
                      "Its peak MB", "KB an upload", "Rows", "KB stored"],
                     [row_of(bench, name, rounds) for name in STORES])
