"""A Redis server under full load."""

import contextlib
import socket
from collections.abc import Iterator

from harness.bench import Bench
from harness.programs import BenchError, Process


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@contextlib.contextmanager
def loaded_redis(bench: Bench, port: str | None = None) -> Iterator[Process]:
    port = port or free_port()
    server = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    # The requests outlast any run, and end with it.
    client = ["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-t", "set", "-r", "100000",
              "-n", "2000000000", "--csv"]
    with bench.start(server) as redis:
        redis.wait_for_output("Ready to accept connections")
        with bench.start(client) as load:
            yield redis
            if load.has_ended():
                raise BenchError(f"redis-benchmark ended early:\n{load.output()}")
