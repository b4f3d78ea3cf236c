"""A scratch folder in which dwell records the workloads."""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.programs import NOBODY, ROOT, Outcome, Process, Words

# The two builds of the workloads, by what they do with frame pointers.
WORKLOAD = {"omitted": "./workload", "kept": "./workload_fp"}
RECORDING = "recording.dwell"


@dataclass(frozen=True)
class Bench:
    """Commands run in `folder`. As a user would, it runs `bpf` as root and the others as nobody."""

    folder: Path

    def start(self, command: Words, as_nobody: bool = False) -> Process:
        return Process(command, self.folder, as_nobody)

    def run(self, command: Words) -> Outcome:
        with self.start(command) as process:
            return process.finish()

    def seconds(self, command: Words) -> float:
        """From its start to its exit."""
        start = time.monotonic()
        self.run(command)
        return time.monotonic() - start

    def start_dwell(self, backend: str, arguments: Words) -> Process:
        (self.folder / RECORDING).unlink(missing_ok=True)
        return self.start(["./dwell", "record", "--backend", backend, "-o", RECORDING, *arguments],
                          as_nobody=backend != "bpf")

    def record(self, backend: str, command: Words, options: Words = ()) -> Outcome:
        with self.start_dwell(backend, [*options, "--", *command]) as dwell:
            return dwell.finish()

    @contextlib.contextmanager
    def attach(self, target: Process) -> Iterator[Process]:
        with self.start_dwell("bpf", ["-p", str(target.pid)]) as dwell:
            dwell.wait_for_output("dwell: recording")
            yield dwell

    def query(self, sql: str) -> list[list[str]]:
        """The rows of a query on the last recording."""
        answer = self.run(["./dwell", "sql", RECORDING, sql, "--format", "tsv"]).output
        return [line.split("\t") for line in answer.splitlines()[1:]]

    def complete_percent(self, condition: str = "true") -> float:
        """The share of the matching samples' time that has a stack which reaches its root."""
        return float(self.query(f"""
            SELECT 100 * coalesce(sum(weight) FILTER (complete), 0) / sum(weight)
            FROM samples LEFT JOIN stacks USING (stack_id)
            WHERE event = 'wall' AND {condition}""")[0][0])


@contextlib.contextmanager
def new_bench() -> Iterator[Bench]:
    """The programs are copied, since the user `nobody` may be unable to reach the checkout."""
    with tempfile.TemporaryDirectory(prefix="dwell-bench-") as name:
        folder = Path(name)
        shutil.chown(folder, NOBODY, NOBODY)
        for program in ("dwell", "tests/workloads/workload", "tests/workloads/workload_fp"):
            shutil.copy(ROOT / "build" / program, folder)
        if (ROOT / "build/lib").exists():
            shutil.copytree(ROOT / "build/lib", folder / "lib")
        yield Bench(folder)
