"""A fleet's server on either store, and the simulated hosts that report to it."""

import contextlib
import json
import signal
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.bench import Bench
from harness.programs import ROOT, Outcome, Process, Words

STORES = ["DuckDB", "ClickHouse"]
SIMULATOR = ROOT / "build/tests/simulator"


@dataclass(frozen=True)
class Store:
    flag: str
    place: str
    folder: Path

    def size(self) -> int:
        """Of the data, without ClickHouse's logs and the parts that it has merged."""
        if self.flag == "--data":
            return sum(file.stat().st_size for file in self.folder.iterdir() if file.is_file())
        query = b"SELECT sum(bytes_on_disk) FROM system.parts WHERE active"
        return sum(int(fetch(shard, query)) for shard in self.place.split(","))


def fetch(url: str, body: bytes | None = None) -> str:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, body) as response:
        return str(response.read().decode())


@contextlib.contextmanager
def new_store(bench: Bench, name: str) -> Iterator[Store]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        if name == "DuckDB":
            yield Store("--data", folder, Path(folder))
            return
        script = ROOT / "scripts/clickhouse-cluster"
        try:
            shards = subprocess.check_output([script, "start", folder], text=True)
            yield Store("--clickhouse", shards.strip(), Path(folder))
        finally:
            subprocess.run([script, "stop", folder], check=True)


@dataclass(frozen=True)
class Server:
    bench: Bench
    process: Process
    url: str

    def simulate(self, hosts: int, start: int, count: int, length: int, stall: int = 0) -> Outcome:
        """Each host sends `count` intervals. Times are seconds."""
        plan = map(str, (hosts, start, count, length, stall))
        return self.bench.run([SIMULATOR / "simulate_fleet", self.url, *plan])

    def command(self, words: Words) -> Words:
        return ["./dwell", "fleet", *words, "--server", self.url]

    def ask(self, words: Words) -> Any:
        return json.loads(self.bench.run(self.command([*words, "--format", "json"])).output)

    def stop(self) -> Outcome:
        self.process.signal(signal.SIGTERM)
        return self.process.finish()


@contextlib.contextmanager
def serve(bench: Bench, store: Store) -> Iterator[Server]:
    with bench.start(["./dwell", "server", store.flag, store.place,
                      "--listen", "127.0.0.1:0"]) as process:
        process.wait_for_output("serving")
        url = next(word for word in process.output().split() if word.startswith("http://"))
        yield Server(bench, process, url)
