"""The least that a recording and its report take, against perf's."""

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.peers import PERF_RECORD
from harness.rounds import interleave, summary
from harness.targets import Report, at_most

ROUNDS = 11
STEPS = {"dwell": (["./dwell", "record", "--", "true"], ["./dwell", "report"]),
         "perf": ([*PERF_RECORD, "--", "true"], ["perf", "report", "--stdio"])}


def milliseconds(bench: Bench, tool: str) -> list[float]:
    for name in (RECORDING, "perf.data"):
        (bench.folder / name).unlink(missing_ok=True)
    return [1e3 * bench.seconds(step) for step in STEPS[tool]]


def measure(rounds: int) -> Report:
    with new_bench() as bench:
        times = interleave(rounds, list(STEPS), lambda tool: milliseconds(bench, tool))
    text = table(["Tool", "`record -- true`, ms", "`report`, ms"],
                 ([tool, summary(run[0] for run in runs), summary(run[1] for run in runs)]
                  for tool, runs in times.items()))
    ratios = (sum(ours) / sum(peer) for ours, peer in zip(times["dwell"], times["perf"]))
    return Report(text, [at_most(1, "`record -- true`, then `report`", "Time, against perf",
                                 ratios, 2)])
