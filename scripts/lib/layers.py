"""Fails if a folder of src/ includes from one that its row in docs/architecture.md does not name.

It also fails for a folder without a row, for a use that no file makes, and for a cycle.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PAGE = "docs/architecture.md"
ROW = re.compile(r"^\| `src/(\w+)` \|.*\|([^|]*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SOURCES = {".c", ".cpp", ".h", ".inc"}


def includes_in(folder: Path) -> Iterator[tuple[Path, int, str]]:
    """Each file and line that includes from a folder of src/, with that folder's name."""
    source = folder.parent
    for file in sorted(folder.rglob("*")):
        if file.suffix not in SOURCES:
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if not (include := INCLUDE.match(line)):
                continue
            for start in (file.parent, source):
                header = (start / include[1]).resolve()
                if header.is_file() and header.is_relative_to(source):
                    yield file, number, header.relative_to(source).parts[0]
                    break


def faults(root: Path) -> Iterator[str]:
    rows = ROW.findall((root / PAGE).read_text())
    table = {name: set(re.findall(r"\w+", uses)) for name, uses in rows}
    folders = {path.name for path in (root / "src").iterdir() if path.is_dir()}
    for name in sorted(folders - table.keys()):
        yield f"{PAGE}: src/{name} has no row in the table of folders"
    for name in sorted(table.keys() - folders):
        yield f"{PAGE}: src/{name} has a row, but does not exist"
    for name in sorted(folders & table.keys()):
        if table[name] == {"all"}:
            table[name] = folders - {name}
            continue
        unused = set(table[name])
        for file, number, used in includes_in(root / "src" / name):
            unused.discard(used)
            if used not in {name, "base", *table[name]}:
                yield f"{file.relative_to(root)}:{number}: {PAGE} does not let {name} use {used}"
        for used in sorted(unused):
            yield f"{PAGE}: src/{name} includes nothing from {used}"
    try:
        TopologicalSorter(table).prepare()
    except CycleError as error:
        yield f"{PAGE}: these folders use each other: {', '.join(error.args[1][1:])}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]
    found = list(faults(root.resolve()))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
