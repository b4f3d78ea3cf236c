"""The first names from a binary with much debug information, against llvm-symbolizer."""

import json
import mmap
import os
import random
import re
import shutil
import struct
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from harness.bench import RECORDING, Bench, new_bench
from harness.pages import table
from harness.programs import BenchError
from harness.rounds import interleave, summary
from harness.targets import Report, at_most

ROUNDS = 3
ADDRESSES = 1000
PACKAGES = ("ceph-osd", "ceph-osd-dbg")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dwell-build/ceph-osd"
BINARY, DEBUG_FOLDER = CACHE / "usr/bin/ceph-osd", CACHE / "usr/lib/debug"
DWELL, PEER = "`dwell import`", "`llvm-symbolizer`"


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


def unpack_packages() -> None:
    """They are not installed, and nothing in them is run."""
    if CACHE.exists():
        return
    draft = CACHE.with_suffix(".partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    if subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=draft).returncode != 0:
        raise BenchError(f"cannot download {' and '.join(PACKAGES)}\n  try: apt-get update")
    for package in list(draft.glob("*.deb")):
        subprocess.run(["dpkg", "--extract", package, draft], check=True)
        package.unlink()
    draft.rename(CACHE)


def build_id_of(bench: Bench) -> str:
    return str(re.findall(r"Build ID: (\w+)", bench.run(["readelf", "-n", BINARY]).output)[0])


def choose_addresses(bench: Bench, symbols: Path) -> list[int]:
    """The middles of functions from all over the program."""
    rows = [line.split() for line in bench.run(["nm", "-S", symbols]).output.splitlines()]
    middles = {int(row[0], 16) + int(row[1], 16) // 2
               for row in rows if len(row) == 4 and row[2] in "tTW"}
    return random.Random(1).sample(sorted(middles), ADDRESSES)


def perf_data(build_id: str, addresses: list[int]) -> bytes:
    """In the form for pipes: one event, one mapping, and a sample at each address."""
    def record(kind: int, body: bytes, flags: int = 0) -> bytes:
        body += bytes(-len(body) % 8)
        return struct.pack("<IHH", kind, in_user_mode | flags, 8 + len(body)) + body

    header_attr, mmap2, sample = 64, 10, 9
    in_user_mode, with_build_id, base = 2, 1 << 14, 1 << 40
    attr = struct.pack("<IIQQQ", 1, 64, 0, 1000, 7).ljust(64, b"\0")  # cpu-clock; ip, tid, time.
    mapping = struct.pack("<IIQQQI20sII", 1, 1, base, BINARY.stat().st_size, 0, 20,
                          bytes.fromhex(build_id), mmap.PROT_READ | mmap.PROT_EXEC,
                          mmap.MAP_PRIVATE) + bytes(BINARY) + b"\0"
    return b"".join([b"PERFILE2", struct.pack("<Q", 16), record(header_attr, attr),
                     record(mmap2, mapping, with_build_id),
                     *(record(sample, struct.pack("<QIIQ", base + address, 1, 1, 1000 * (i + 1)))
                       for i, address in enumerate(addresses))])


def cost(bench: Bench, tool: str, symbols: Path) -> Cost:
    if tool == DWELL:
        (bench.folder / RECORDING).unlink(missing_ok=True)
    start = time.monotonic()
    outcome = bench.run(
        ["./dwell", "import", "perf.data", "-o", RECORDING, "--debug-dir", DEBUG_FOLDER]
        if tool == DWELL else
        ["sh", "-c", 'exec llvm-symbolizer --output-style=JSON --obj "$0" <addresses >names',
         symbols])
    return Cost(time.monotonic() - start, outcome.peak_bytes / 1e6)


def agreement(bench: Bench) -> int:
    """The addresses for which both give the same line in each of the same number of frames."""
    ours: dict[int, list[int]] = {}
    for address, line in bench.query("""
            SELECT address, coalesce(line, 0) FROM locations JOIN frames USING (location_id)
            WHERE address IS NOT NULL ORDER BY address, depth DESC"""):
        ours.setdefault(int(address), []).append(int(line))
    answers = map(json.loads, (bench.folder / "names").read_text().splitlines())
    return sum(ours.get(int(answer["Address"], 16)) == [frame["Line"] for frame in answer["Symbol"]]
               for answer in answers)


def measure(rounds: int) -> Report:
    unpack_packages()
    with new_bench() as bench:
        build_id = build_id_of(bench)
        symbols = DEBUG_FOLDER / f".build-id/{build_id[:2]}/{build_id[2:]}.debug"
        addresses = choose_addresses(bench, symbols)
        (bench.folder / "perf.data").write_bytes(perf_data(build_id, addresses))
        (bench.folder / "addresses").write_text("".join(f"{at:#x}\n" for at in addresses))
        costs = interleave(rounds, [DWELL, PEER], lambda tool: cost(bench, tool, symbols))
        alike = agreement(bench)
    if alike < 0.9 * ADDRESSES:
        raise BenchError(f"the tools agree on only {alike} of {ADDRESSES} addresses")
    text = table(["Tool", "Seconds", "Peak resident MB"],
                 ([tool, summary((run.seconds for run in runs), 2),
                   summary(run.peak_megabytes for run in runs)] for tool, runs in costs.items()))
    pairs = list(zip(costs[DWELL], costs[PEER]))
    work = "First names from a large debug file"
    return Report(
        f"{text}\n\nThey give the same inlined calls and lines for {alike:,} of the "
        f"{ADDRESSES:,} addresses.",
        [at_most(1, work, "Time, against `llvm-symbolizer`",
                 (ours.seconds / peer.seconds for ours, peer in pairs), 2),
         at_most(1, work, "Memory, against `llvm-symbolizer`",
                 (ours.peak_megabytes / peer.peak_megabytes for ours, peer in pairs), 2)])
