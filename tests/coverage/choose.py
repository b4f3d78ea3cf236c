"""Usage: choose.py FOLDER, from scripts/choose-quick-tests.

Runs each test of a build for coverage, chooses a quick set that runs nearly all the basic blocks
that they do together, and prints the names of the rest.
"""

import bisect
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1])
BYTES_PER_BIT = 4  # As in note_blocks.c.
# What these find depends on their data more than on the blocks that they run.
ALWAYS = re.compile(r"Fuzz|Contract/|Damage|Corpus|Properties|BadInput|Limits|Storm|promises")
OWN_FUNCTION = re.compile(r"_ZZ?NK?5dwell")
SHARE_OF_BLOCKS = 0.995  # The last few cost half as much time again.
NOT_SANITIZED = re.compile(r"^[^.]*Timing")
LEAST_SECONDS = 0.25  # A quicker test is not worth leaving out.

Symbols = list[tuple[int, str]]
numbers: dict[tuple[str, int], int] = {}  # Of blocks, by their function and their offset in it.


@dataclass
class Run:
    name: str
    seconds: float
    passed: bool
    bitmaps: dict[int, bytes]  # By the size of the program's code.


@functools.cache
def programs() -> dict[int, Symbols]:
    """The functions of each instrumented program, by the size of its code."""
    found: dict[int, Symbols] = {}
    for file in [BUILD / "dwell", *BUILD.glob("tests/**/*")]:
        if not file.is_file() or not os.access(file, os.X_OK):
            continue
        listing = subprocess.run(["nm", "-n", file], capture_output=True, text=True).stdout
        symbols = [(int(address, 16), name)
                   for address, name in re.findall(r"^(\w+) [tTwW] (.+)$", listing, re.MULTILINE)]
        address_of = {name: address for address, name in symbols}
        if "__sanitizer_cov_trace_pc" in address_of:
            assert address_of["etext"] not in found, f"{file} is the size of another program"
            found[address_of["etext"]] = symbols
    return found


@functools.cache
def block_at(program: int, address: int) -> int | None:
    """None for one in the template of a library."""
    symbols = programs()[program]
    start, name = symbols[bisect.bisect(symbols, (address,)) - 1]
    if not OWN_FUNCTION.match(name):
        return None
    return numbers.setdefault((name, address - start), len(numbers))


def set_bits(bitmap: bytes) -> Iterator[int]:
    for byte in re.finditer(rb"[^\0]", bitmap):
        yield from (8 * byte.start() + bit for bit in range(8) if byte[0][0] >> bit & 1)


def blocks_of(run: Run) -> int:
    """As the bits of a number."""
    blocks = [block_at(program, index * BYTES_PER_BIT)
              for program, bitmap in run.bitmaps.items() for index in set_bits(bitmap)]
    bits = bytearray(len(numbers) // 8 + 1)
    for block in blocks:
        if block is not None:
            bits[block // 8] |= 1 << block % 8
    return int.from_bytes(bits, "little")


def run_test(test: Any) -> Run:
    properties = {entry["name"]: entry["value"] for entry in test["properties"]}
    settings = dict(setting.split("=", 1) for setting in properties.get("ENVIRONMENT", []))
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        start = time.monotonic()
        outcome = subprocess.run(
            ["timeout", str(properties["TIMEOUT"]), *test["command"]], stdin=subprocess.DEVNULL,
            cwd=properties["WORKING_DIRECTORY"], capture_output=True, text=True, errors="replace",
            env={**os.environ, **settings, "DWELL_BLOCKS": folder})
        seconds = time.monotonic() - start
        bitmaps = {int(file.name): file.read_bytes() for file in Path(folder).iterdir()}
    if outcome.returncode != 0:
        print(f"{test['name']} failed, and so stays in.", file=sys.stderr)
    return Run(test["name"], seconds, outcome.returncode == 0, bitmaps)


def left_out_of(runs: list[Run]) -> list[Run]:
    """Keeps the test with the most new blocks for its time, until there are enough."""
    covered = 0
    others: list[tuple[Run, int]] = []
    for run in runs:
        blocks = blocks_of(run)
        if not run.passed or not blocks or run.seconds < LEAST_SECONDS or ALWAYS.search(run.name):
            covered |= blocks
        else:
            others.append((run, blocks))
    while covered.bit_count() < SHARE_OF_BLOCKS * len(numbers):
        worth = [(blocks & ~covered).bit_count() / run.seconds for run, blocks in others]
        covered |= others.pop(worth.index(max(worth)))[1]
    return [run for run, _ in others]


def main() -> None:
    listing = subprocess.check_output(["ctest", "--test-dir", BUILD, "--show-only=json-v1"])
    tests = [test for test in json.loads(listing)["tests"]
             if not NOT_SANITIZED.search(test["name"])]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        runs = list(pool.map(run_test, tests))
    left_out = left_out_of(runs)
    print(*sorted(run.name for run in left_out), sep="\n")
    share = sum(run.seconds for run in left_out) / sum(run.seconds for run in runs)
    print(f"Left out {len(left_out)} of {len(runs)} tests, which take {share:.0%} of the time.",
          file=sys.stderr)


if __name__ == "__main__":
    main()
