"""What --trace adds to the pipe ping-pong and stores for an event, beside perf record."""

import re
import statistics
from typing import NamedTuple

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.rounds import interleave, summary

ROUNDS = 7
PINGPONG = ["./workload", "pingpong", "200000"]
BARE, DWELL, PEER = "None", "`dwell record --trace`", "`perf record`"
EVENTS = ["sched:sched_switch", "sched:sched_waking", "sched:sched_migrate_task",
          "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "irq:irq_handler_entry",
          "irq:irq_handler_exit", "irq:softirq_entry", "irq:softirq_exit",
          "irq_vectors:local_timer_entry", "irq_vectors:local_timer_exit", "block:block_rq_issue",
          "block:block_rq_complete"]


class Run(NamedTuple):
    ns_per_switch: int
    bytes_per_event: float = 0
    lost: int = 0


def under_dwell(bench: Bench) -> Run:
    outcome = bench.record("bpf", PINGPONG, ["--trace"])
    events, lost = bench.query("""
        SELECT (SELECT value FROM meta WHERE key = 'trace_events'),
               (SELECT coalesce(sum(count), 0) FROM losses WHERE cause LIKE 'trace events%')""")[0]
    size = (bench.folder / RECORDING).stat().st_size
    return Run(outcome.figure("ns_per_switch"), size / int(events), int(lost))


def under_perf(bench: Bench) -> Run:
    # perf mounts tracefs if it finds none, which must not outlast the run.
    private = ["unshare", "--mount"]
    data = bench.folder / "perf.data"
    data.unlink(missing_ok=True)
    outcome = bench.run([*private, "perf", "record", "--event", ",".join(EVENTS), "--mmap-pages",
                         "32M", "--no-buildid", "--no-buildid-cache", "--no-bpf-event",
                         "--output", data, "--", *PINGPONG])
    stats = bench.run([*private, "perf", "report", "--stats"]).output

    def count(kind: str) -> int:
        found = re.search(rf"\b{kind} events:\s*(\d+)", stats)
        return int(found[1]) if found else 0

    size = data.stat().st_size
    return Run(outcome.figure("ns_per_switch"), size / count("SAMPLE"), count("LOST"))


def measure(rounds: int) -> str:
    cases = {BARE: lambda bench: Run(bench.run(PINGPONG).figure("ns_per_switch")),
             DWELL: under_dwell, PEER: under_perf}
    with new_bench() as bench:
        runs = interleave(rounds, list(cases), lambda case: cases[case](bench))
    times = {case: [run.ns_per_switch for run in runs[case]] for case in cases}
    added = {case: [time - bare for time, bare in zip(times[case], times[BARE])]
             for case in (DWELL, PEER)}
    rows = [[case, summary(times[case]), summary(extra),
             f"{statistics.median(extra) / statistics.median(added[PEER]):.2f}",
             f"{statistics.median(run.bytes_per_event for run in runs[case]):.1f}",
             f"{sum(run.lost > 0 for run in runs[case])} of {rounds}"]
            for case, extra in added.items()]
    return table(["Recorder", "ns a switch", "Added ns", "Added, against perf", "Bytes an event",
                  "Runs that lost events"], [[BARE, summary(times[BARE]), "", "", "", ""], *rows])
