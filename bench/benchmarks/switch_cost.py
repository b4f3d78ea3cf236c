"""The time that a recorder adds to a context switch, on a pipe ping-pong."""

import contextlib
import signal
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.bench import Bench, new_bench
from harness.pages import table
from harness.peers import PERF_RECORD, offcputime
from harness.programs import Outcome, Process
from harness.rounds import interleave, summary
from harness.targets import Report, at_most

ROUNDS = 7
PINGPONG = ["pingpong", "200000"]
BARE, DWELL, PEER = "None", "`dwell record -- COMMAND`", "`offcputime -p`"

Attach = Callable[[Process], contextlib.AbstractContextManager[Process]]


def run_attached(bench: Bench, attach: Attach) -> Outcome:
    with bench.start(["./workload", "when_told", *PINGPONG]) as target:
        target.wait_for_output("ready")
        with attach(target):
            target.signal(signal.SIGUSR1)
            return target.finish()


def run_in_cgroup(bench: Bench) -> Outcome:
    @contextlib.contextmanager
    def attach(target: Process) -> Iterator[Process]:
        (group / "cgroup.procs").write_text(str(target.pid))
        with bench.start_dwell("bpf", ["--cgroup", group]) as dwell:
            dwell.wait_for_output("dwell: recording")
            yield dwell

    mounts = bench.run(["findmnt", "--noheadings", "--types=cgroup2", "--output=TARGET"]).output
    group = Path(mounts.splitlines()[0]) / bench.folder.name
    group.mkdir()
    try:
        return run_attached(bench, attach)
    finally:
        group.rmdir()


def run_under_perf(bench: Bench) -> Outcome:
    # A shorter run, since perf writes over 8 KB a switch.
    (bench.folder / "perf.data").unlink(missing_ok=True)
    return bench.run(["perf", "record", "--event", "context-switches", "--count", "1",
                      "--call-graph", "dwarf", "--no-buildid", "--no-buildid-cache",
                      "--no-bpf-event", "--", "./workload", "pingpong", "15000"])


CASES: dict[str, Callable[[Bench], Outcome]] = {
    BARE: lambda bench: bench.run(["./workload", *PINGPONG]),
    DWELL: lambda bench: bench.record("bpf", ["./workload", *PINGPONG]),
    "`dwell record -p`": lambda bench: run_attached(bench, bench.attach),
    "`dwell record --cgroup`": run_in_cgroup,
    "`dwell record --backend perf`": lambda bench: bench.record("perf", ["./workload", *PINGPONG]),
    PEER: lambda bench: run_attached(bench, lambda target: offcputime(bench, target.pid)),
    "`perf record --call-graph dwarf`": run_under_perf,
    "`perf record -e dummy`: mappings only": lambda bench: bench.run(
        [*PERF_RECORD, "--event", "dummy", "--", "./workload", *PINGPONG]),
}


def measure(rounds: int) -> Report:
    with new_bench() as bench:
        times = interleave(rounds, list(CASES),
                           lambda case: CASES[case](bench).figure("ns_per_switch"))
    added = {case: [time - bare for time, bare in zip(times[case], times[BARE])]
             for case in CASES if case != BARE}
    peer = statistics.median(added[PEER])
    rows = [[case, summary(times[case]), summary(extra),
             f"{statistics.median(extra) / peer:.2f}" if peer > 0 else "lost in noise"]
            for case, extra in added.items()]
    text = table(["Recorder", "ns a switch", "Added ns", "Added, against `offcputime`"],
                 [[BARE, summary(times[BARE]), "", ""], *rows])
    return Report(text, [at_most(1 / 6, "A context switch", "Time added, against `offcputime`",
                                 (extra / peer for extra in added[DWELL]), 2)])
