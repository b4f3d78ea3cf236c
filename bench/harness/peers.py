"""How the benchmarks call dwell's peers."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from harness.bench import Bench
from harness.programs import Process

# With what it would otherwise do only for the whole machine, or for its cache, switched off.
PERF_RECORD = ["perf", "record", "--quiet", "--no-buildid-cache", "--no-bpf-event"]
PERF_SCRIPT = ["sh", "-c", "exec perf script -i perf.data --no-inline >perf.txt"]


def perf_with_stacks(frequency: int) -> list[str]:
    return [*PERF_RECORD, "--event", "cpu-clock", "--freq", str(frequency), "--call-graph", "dwarf"]


def has_bpf_link(process: Process) -> bool:
    with contextlib.suppress(OSError):  # It opens and closes files as it starts.
        return any("link_type:" in file.read_text()
                   for file in Path(f"/proc/{process.pid}/fdinfo").iterdir())
    return False


@contextlib.contextmanager
def offcputime(bench: Bench, pid: int) -> Iterator[Process]:
    with bench.start(["/usr/sbin/offcputime", "-p", str(pid)]) as peer:
        peer.wait_until(lambda: has_bpf_link(peer))  # It prints nothing when it has begun.
        yield peer
