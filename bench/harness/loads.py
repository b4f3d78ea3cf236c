"""Real programs that work as fast as they can, and tell how fast that is."""

import contextlib
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.bench import Bench
from harness.programs import ROOT, BenchError
from harness.redis import free_port, loaded_redis

WINDOW_SECONDS = 2  # A whole number of dwell's commits.
POSTGRES = Path("/usr/lib/postgresql/15/bin")
LOOKUP = """\\set aid random(1, 100000)
SELECT abalance, nextval('done') FROM pgbench_accounts WHERE aid = :aid;
"""


@dataclass(frozen=True)
class Load:
    pid: int  # The process to record, with the children that it starts.
    rate: Callable[[], float]  # Its work a second, over the next second or two.

    def pause(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)


def rate_of(read: Callable[[], tuple[float, float]]) -> float:
    """`read` gives a time, and the work that was done by then."""
    start, before = read()
    time.sleep(WINDOW_SECONDS)
    end, after = read()
    if after <= before:
        raise BenchError("the load has stopped")
    return (after - before) / (end - start)


@contextlib.contextmanager
def redis_load(bench: Bench) -> Iterator[Load]:
    port = free_port()

    def commands() -> tuple[float, float]:
        with socket.create_connection(("127.0.0.1", int(port))) as server:
            server.sendall(b"INFO server stats\r\nQUIT\r\n")
            lines = server.makefile().read().splitlines()
        facts = dict(line.split(":", 1) for line in lines if ":" in line)
        return int(facts["server_time_usec"]) / 1e6, int(facts["total_commands_processed"])

    with loaded_redis(bench, port) as redis:
        yield Load(redis.pid, lambda: rate_of(commands))


@contextlib.contextmanager
def postgres_load(bench: Bench) -> Iterator[Load]:
    """One client, since `offcputime` can follow only one process."""
    data = bench.folder / "postgres"
    where = ["--host", str(data), "--username", "bench", "postgres"]

    def ask(sql: str) -> str:
        return bench.run([POSTGRES / "psql", "-qAtX", "-c", sql, *where]).output.strip()

    def transactions() -> tuple[float, float]:
        now, done = ask("SELECT extract(epoch FROM clock_timestamp()), last_value FROM done"
                        ).split("|")
        return float(now), int(done)

    with bench.start([POSTGRES / "initdb", "--no-sync", "--auth=trust", "--username=bench", data],
                     as_nobody=True) as initdb:
        initdb.finish()
    with bench.start([POSTGRES / "postgres", "-D", data, "-k", data, "-c", "listen_addresses=",
                      "-c", "autovacuum=off"], as_nobody=True) as server:
        server.wait_for_output("ready to accept connections")
        try:
            bench.run([POSTGRES / "pgbench", "--initialize", *where])
            ask("CREATE UNLOGGED SEQUENCE done")
            (bench.folder / "lookup.sql").write_text(LOOKUP)
            with bench.start([POSTGRES / "pgbench", "--no-vacuum", "--file=lookup.sql",
                              "--time=86400", *where]) as client:
                client.wait_until(lambda: transactions()[1] > 1)
                backend = ask("SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'")
                yield Load(int(backend), lambda: rate_of(transactions))
        finally:
            server.signal(signal.SIGQUIT)  # Its children are in groups of their own.
            server.finish()


@contextlib.contextmanager
def compile_load(bench: Bench) -> Iterator[Load]:
    """A shell that builds a project anew whenever it is told to."""
    orders, answers = bench.folder / "orders", bench.folder / "answers"
    os.mkfifo(orders)
    os.mkfifo(answers)
    loop = 'while read -r _ <orders; do "$@" --always-make; echo $? >answers; done'

    def builds_a_second() -> float:
        start = time.monotonic()
        orders.write_text("build\n")
        if answers.read_text() != "0\n":
            raise BenchError(f"the build failed:\n{shell.output()}")
        return 1 / (time.monotonic() - start)

    with bench.start([ROOT / "tests/programs/make", bench.folder, "8", "sh", "-c",
                      f"echo ready; {loop}", "sh"]) as shell:
        shell.wait_for_output("ready")
        yield Load(shell.pid, builds_a_second)
