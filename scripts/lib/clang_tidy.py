"""Runs clang-tidy for scripts/lint, and remembers which files were clean.

A result is keyed by everything in the checkout that can change it, and not by the checkout's path,
so all clones share one cache. System headers are left out of the key: remove the cache folder to
check against new ones.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dwell-build/clang-tidy"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
JOINED = re.compile(r'^#include "(.+)"$', re.MULTILINE)

# The compiler's warnings are the build's business, and the build's flags may be GCC's.
NO_WARNINGS = ["-w", "-Wno-error"]
BPF_FLAGS = ["-target", "bpf", "-mcpu=v3", "-O2", f"-I{ROOT}/src",
             "-idirafter", "/usr/include/x86_64-linux-gnu"]
# For programs that a test or a custom command compiles.
DEFAULT_FLAGS = ["-std=c++20", f"-I{ROOT}/src", f"-I{ROOT}/tests"]


@dataclass(frozen=True)
class Unit:
    """A source file and the flags to parse it with."""

    source: Path
    flags: tuple[str, ...]
    joined_in: Path | None = None  # The file through which the build compiles it.

    def files(self) -> set[Path]:
        """The source and the project's headers that it may include, whatever #if says."""
        folders = [Path(flag.removeprefix("-I")) for flag in self.flags if flag.startswith("-I")]
        found: set[Path] = set()
        pending = [self.source]
        while pending:
            file = pending.pop()
            if file not in found and file.is_relative_to(ROOT) and file.is_file():
                found.add(file)
                pending += [Path(os.path.normpath(folder / name))
                            for name in included_names(file) for folder in [file.parent, *folders]]
        return found

    def configs(self) -> list[Path]:
        """The nearest first."""
        return [folder / ".clang-tidy" for folder in self.source.parents
                if folder.is_relative_to(ROOT) and (folder / ".clang-tidy").exists()]

    def key(self) -> str:
        facts = [tool_version(), str(self.source), *self.flags]
        for file in sorted(self.files() | set(self.configs())):
            facts += [str(file), hashlib.sha256(file.read_bytes()).hexdigest()]
        return hashlib.sha256("\0".join(facts).replace(str(ROOT), "").encode()).hexdigest()


@functools.cache
def included_names(file: Path) -> list[str]:
    return [os.fsdecode(name) for name in INCLUDE.findall(file.read_bytes())]


@functools.cache
def tool_version() -> str:
    lines = subprocess.check_output(["clang-tidy", "--version"], text=True).splitlines()
    return next(line for line in lines if "version" in line)  # Another line names this CPU.


def units_of_build() -> dict[Path, Unit]:
    """One unit for each C++ file that CMake compiles, however often it does."""
    units: dict[Path, Unit] = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        flags = tuple(words[1:words.index("-o")])
        if source.name.endswith(".joined.cpp"):
            for name in JOINED.findall(source.read_text()):
                units.setdefault(ROOT / name, Unit(ROOT / name, flags, source))
        elif source.suffix == ".cpp":
            units.setdefault(source, Unit(source, flags))
    return units


def units_covering(files: list[Path]) -> list[Unit]:
    """The files that are sources, and one includer for each header that those leave out."""
    built = units_of_build()
    bpf = {file: Unit(file, tuple(BPF_FLAGS)) for file in ROOT.glob("src/**/*.bpf.c")}
    known = built | bpf
    units = [known.get(file, Unit(file, tuple(DEFAULT_FLAGS)))
             for file in files if file in known or file.suffix == ".cpp"]
    headers = {file for file in files if file.suffix == ".h"}
    headers = headers.difference(*(unit.files() for unit in units))
    for unit in known.values():
        if headers and headers & unit.files():
            headers -= unit.files()
            units.append(unit)
    return units


def batches_of(units: list[Unit]) -> list[list[Unit]]:
    """What the build reads as one unit. The largest come first, so that the CPUs end together."""
    batches: dict[Path, list[Unit]] = {}
    for unit in sorted(units, key=lambda unit: unit.source):
        batches.setdefault(unit.joined_in or unit.source, []).append(unit)
    return sorted(batches.values(), key=len, reverse=True)


def run_tidy(source: Path, flags: tuple[str, ...],
             *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["clang-tidy", "--quiet", *options, str(source), "--", *flags, *NO_WARNINGS],
        capture_output=True, text=True, errors="replace")


def check(batch: list[Unit]) -> bool:
    """Most of the time goes to the system's headers, which a batch reads once. One that fails is
    halved, so that a fault is only ever reported of a file by itself."""
    keys = [unit.key() for unit in batch]
    if len(batch) == 1:
        result = run_tidy(batch[0].source, batch[0].flags)
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
            return False
    else:
        with tempfile.NamedTemporaryFile(suffix=".cpp") as joined:
            joined.write(b"".join(unit.source.read_bytes() for unit in batch))
            joined.flush()
            flags = (*batch[0].flags, f"-iquote{batch[0].source.parent}")
            result = run_tidy(Path(joined.name), flags, f"--config-file={batch[0].configs()[0]}")
        if result.returncode != 0:
            return all([check(batch[:len(batch) // 2]), check(batch[len(batch) // 2:])])
    for unit, key in zip(batch, keys):
        if key == unit.key():  # Nobody edited the files meanwhile.
            (CACHE / key).touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    CACHE.mkdir(parents=True, exist_ok=True)
    units = units_covering([file.resolve() for file in arguments.files])
    changed = [unit for unit in units if not (CACHE / unit.key()).exists()]
    print(f"  {len(changed)} to check, {len(units) - len(changed)} known to be clean", flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        return 0 if all(list(pool.map(check, batches_of(changed)))) else 1


if __name__ == "__main__":
    sys.exit(main())
