"""How long a compile's perf.data with DWARF stacks takes to import, against `perf script`."""

import tempfile

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.peers import PERF_SCRIPT
from harness.programs import ROOT, BenchError
from harness.rounds import interleave, summary
from harness.targets import Report, at_least

ROUNDS = 7
SAMPLES = 40_000
DWELL, PEER = "`dwell import`", "`perf script --no-inline`"


def record_compile(bench: Bench) -> None:
    """The frequency is corrected until the compile gives the number of samples, within a tenth."""
    frequency = 2500
    for _ in range(5):
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            bench.run([ROOT / "tests/programs/make", folder, "16", "perf", "record", "--event",
                       "cpu-clock", "--freq", str(frequency), "--call-graph", "dwarf",
                       "--mmap-pages", "32M", "--"])
        samples = len(bench.run(["perf", "script", "--fields", "tid"]).output.splitlines())
        if abs(samples - SAMPLES) < SAMPLES / 10:
            return
        frequency = round(frequency * SAMPLES / samples)
    raise BenchError(f"the compile gives {samples} samples: the machine's speed varies too much")


def seconds_of(bench: Bench, reader: str) -> float:
    if reader == PEER:
        return bench.seconds(PERF_SCRIPT)
    (bench.folder / RECORDING).unlink(missing_ok=True)
    return bench.seconds(["./dwell", "import", "perf.data", "-o", RECORDING])


def stacks_of_peer(bench: Bench) -> tuple[int, int]:
    """All of them, and those with main."""
    stacks = (bench.folder / "perf.txt").read_text(errors="replace").strip().split("\n\n")
    return len(stacks), sum(" main+0x" in stack for stack in stacks)


def stacks_of_dwell(bench: Bench) -> tuple[int, int]:
    stacks, with_main = bench.query("""
        SELECT count(*), count(*) FILTER (list_contains(frames, 'main'))
        FROM samples JOIN stacks USING (stack_id) WHERE event = 'cpu-clock'""")[0]
    return int(stacks), int(with_main)


def measure(rounds: int) -> Report:
    with new_bench() as bench:
        record_compile(bench)
        times = interleave(rounds, [DWELL, PEER], lambda reader: seconds_of(bench, reader))
        stacks = {DWELL: stacks_of_dwell(bench), PEER: stacks_of_peer(bench)}
    if stacks[DWELL][0] != stacks[PEER][0]:
        raise BenchError(f"the readers disagree on the number of samples: {stacks}")
    text = table(["Reader", "Seconds", "Samples", "Stacks with `main`"],
                 [[reader, summary(times[reader], 2), *(f"{count:,}" for count in stacks[reader])]
                  for reader in times])
    return Report(text, [at_least(10, "Import of a DWARF `perf.data`",
                                  "Times as fast as `perf script`",
                                  (peer / own for own, peer in zip(times[DWELL], times[PEER])), 1)])
