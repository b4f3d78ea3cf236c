"""The time that a recorder adds to a context switch, on a pipe ping-pong."""

import contextlib
import signal
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.bench import Bench, new_bench
from harness.pages import table
from harness.programs import Outcome, Process
from harness.rounds import interleave, summary

ROUNDS = 7
PINGPONG = ["pingpong", "200000"]
BARE, PEER = "None", "`offcputime -p`"

Attach = Callable[[Process], contextlib.AbstractContextManager[Process]]


def run_attached(bench: Bench, attach: Attach) -> Outcome:
    with bench.start(["./workload", "when_told", *PINGPONG]) as target:
        target.wait_for_output("ready")
        with attach(target):
            target.signal(signal.SIGUSR1)
            return target.finish()


def has_bpf_link(process: Process) -> bool:
    with contextlib.suppress(OSError):  # It opens and closes files as it starts.
        return any("link_type:" in file.read_text()
                   for file in Path(f"/proc/{process.pid}/fdinfo").iterdir())
    return False


def run_under_offcputime(bench: Bench) -> Outcome:
    @contextlib.contextmanager
    def attach(target: Process) -> Iterator[Process]:
        with bench.start(["/usr/sbin/offcputime", "-p", str(target.pid)]) as peer:
            peer.wait_until(lambda: has_bpf_link(peer))  # It prints nothing when it has begun.
            yield peer

    return run_attached(bench, attach)


def run_under_perf(bench: Bench) -> Outcome:
    # A shorter run, since perf writes over 8 KB a switch.
    (bench.folder / "perf.data").unlink(missing_ok=True)
    return bench.run(["perf", "record", "--event", "context-switches", "--count", "1",
                      "--call-graph", "dwarf", "--no-buildid", "--no-buildid-cache",
                      "--no-bpf-event", "--", "./workload", "pingpong", "15000"])


CASES: dict[str, Callable[[Bench], Outcome]] = {
    BARE: lambda bench: bench.run(["./workload", *PINGPONG]),
    "`dwell record -- COMMAND`": lambda bench: bench.record("bpf", ["./workload", *PINGPONG]),
    "`dwell record -p`": lambda bench: run_attached(bench, bench.attach),
    "`dwell record --backend perf`": lambda bench: bench.record("perf", ["./workload", *PINGPONG]),
    PEER: run_under_offcputime,
    "`perf record --call-graph dwarf`": run_under_perf,
}


def measure(rounds: int) -> str:
    with new_bench() as bench:
        times = interleave(rounds, list(CASES),
                           lambda case: CASES[case](bench).figure("ns_per_switch"))
    added = {case: [time - bare for time, bare in zip(times[case], times[BARE])]
             for case in CASES if case != BARE}
    peer = statistics.median(added[PEER])
    rows = [[case, summary(times[case]), summary(extra),
             f"{statistics.median(extra) / peer:.2f}" if peer > 0 else "lost in noise"]
            for case, extra in added.items()]
    return table(["Recorder", "ns a switch", "Added ns", "Added, against `offcputime`"],
                 [[BARE, summary(times[BARE]), "", ""], *rows])
