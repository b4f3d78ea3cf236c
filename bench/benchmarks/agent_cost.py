"""What an agent uses and uploads, beside Redis under full load."""

import signal
import time
from dataclasses import dataclass

from harness.bench import Bench, new_bench
from harness.fleet import Server, fetch, new_store, serve
from harness.pages import table
from harness.programs import BenchError
from harness.redis import loaded_redis
from harness.rounds import summary

ROUNDS = 2
SETTLING_SECONDS = 5
SECONDS = 60  # An interval, so that the closing and the upload of one are counted.


@dataclass(frozen=True)
class Cost:
    core_percent: float
    redis_core_percent: float
    starting_seconds: float
    peak_bytes: int
    uploaded_bytes: float


def metric(server: Server, name: str) -> float:
    return next(float(line.split()[1]) for line in fetch(server.url + "/metrics").splitlines()
                if line.startswith(f"dwell_server_{name}_total "))


def watch_redis(bench: Bench) -> Cost:
    with new_store(bench, "DuckDB") as store, serve(bench, store) as server, \
            loaded_redis(bench) as redis, \
            bench.start(["./dwell", "agent", "--server", server.url, "--spool", "spool",
                         "-p", str(redis.pid)]) as agent:
        time.sleep(SETTLING_SECONDS)
        starting, redis_before = agent.cpu_seconds(), redis.cpu_seconds()
        time.sleep(SECONDS)
        used, redis_used = agent.cpu_seconds() - starting, redis.cpu_seconds() - redis_before
        if metric(server, "uploads") != 1:
            raise BenchError(f"the agent did not send one interval:\n{agent.output()}")
        uploaded = metric(server, "uploaded_bytes")
        agent.signal(signal.SIGTERM)
        return Cost(100 * used / SECONDS, 100 * redis_used / SECONDS, starting,
                    agent.finish().peak_bytes, uploaded)


def measure(rounds: int) -> str:
    with new_bench() as bench:
        runs = [watch_redis(bench) for _ in range(rounds)]
    return table(
        ["Agent, % of a core", "Redis, % of a core", "CPU seconds to start", "Peak resident MB",
         "KB a minute"],
        [[summary((run.core_percent for run in runs), 2),
          summary(run.redis_core_percent for run in runs),
          summary((run.starting_seconds for run in runs), 2),
          summary(run.peak_bytes / 1e6 for run in runs),
          summary((run.uploaded_bytes / 1e3 for run in runs), 1)]], labels=0)
