"""How quickly `dwell ui` answers in Chromium, on a large trace and a large profile."""

import json
import statistics

from harness.bench import Bench, new_bench
from harness.pages import table
from harness.programs import ROOT
from harness.rounds import summary

ROUNDS = 3
EVENTS, CPUS, THREADS = 50_000_000, 128, 5000
STACKS = 200_000
# The names are those of ui/tests/speed.ts.
FIGURES = {
    "overview_first": "Overview: its first chart, ms",
    "overview_whole": "With the findings, ms",
    "timeline_first": "Timeline: the threads' tracks, ms",
    "timeline_whole": "With the machine's curves, ms",
    "zoom": "Zoom, p95, ms",
    "pan": "Pan, p95, ms",
    "next": "Next event with its stacks, p95, ms",
    "scroll": "Scroll to other tracks, p95, ms",
    "timeline_tab": "The tab's peak memory, MB",
    "timeline_server": "The server's peak memory, MB",
    "flame_whole": "Flame graph: first view, ms",
    "flame_zoom": "Zoom until the frame is painted, p95, ms",
    "flame_tab": "The tab's peak memory, MB",
    "flame_server": "The server's peak memory, MB",
}


def p95(values: list[float]) -> float:
    if len(values) == 1:
        return values[0]
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def drive(bench: Bench) -> dict[str, list[float]]:
    output = bench.run(["env", "DWELL=./dwell", "node", ROOT / "build/ui/tests/speed.mjs",
                        "trace.dwell", "profile.dwell"]).output
    figures: dict[str, list[float]] = json.loads(output.splitlines()[-1])
    return figures


def measure(rounds: int) -> str:
    generator = ROOT / "build/bench/generator/generate_recording"
    with new_bench() as bench:
        bench.run([generator, "trace", "trace.dwell", *map(str, (EVENTS, CPUS, THREADS))])
        bench.run([generator, "profile", "profile.dwell", str(STACKS)])
        runs = [drive(bench) for _ in range(rounds)]
    return table([f"{EVENTS:,} events, {CPUS} CPUs, {THREADS:,} threads; {STACKS:,} stacks", ""],
                 [[title, summary(p95(run[name]) for run in runs)]
                  for name, title in FIGURES.items()])
