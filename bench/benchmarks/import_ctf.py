"""How long a CTF trace takes to import, against decoding it and no more."""

from pathlib import Path

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.programs import ROOT
from harness.rounds import interleave, summary

ROUNDS = 5
PUBLIC = ROOT.parent / "shared/corpus/ctf/lttng-many-threads"


def converted_trace(bench: Bench) -> Path:
    # perf mounts tracefs if it finds none, which must not outlast the run.
    bench.run(["unshare", "--mount", "perf", "record", "--mmap-pages", "64M", "--event",
               "sched:sched_switch,sched:sched_waking,raw_syscalls:*", "--no-buildid", "--",
               "./workload", "busy_service", ".", "15000"])
    bench.run(["perf", "data", "convert", "--to-ctf", "ctf"])
    return bench.folder / "ctf"


def compare(bench: Bench, rounds: int, trace: Path) -> list[str]:
    def seconds_of(reader: str) -> float:
        if reader == "babeltrace2":
            return bench.seconds(["babeltrace2", "-o", "dummy", trace])
        (bench.folder / RECORDING).unlink(missing_ok=True)
        return bench.seconds(["./dwell", "import", trace, "-o", RECORDING])

    peers, ours = interleave(rounds, ["babeltrace2", "dwell"], seconds_of).values()
    events = int(bench.query("SELECT count(*) FROM events")[0][0])
    return [f"{events:,}", summary(peers, 2), summary(ours, 2),
            summary((own / peer for own, peer in zip(ours, peers)), 2)]


def measure(rounds: int) -> str:
    with new_bench() as bench:
        traces = {"`workload busy_service`, converted by perf": converted_trace(bench)}
        if PUBLIC.exists():
            traces[f"LTTng: the corpus's `{PUBLIC.name}`"] = PUBLIC
        rows = [[name, *compare(bench, rounds, trace)] for name, trace in traces.items()]
    return table(["Trace", "Events", "`babeltrace2 -o dummy`, s", "`dwell import`, s", "Ratio"],
                 rows)
