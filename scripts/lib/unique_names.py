"""Fails if two files define a type of one name in one namespace.

The linker merges their inline members without a word, and the program then corrupts its memory.
This relies on clang-format's layout, in which only what is at namespace scope starts a line.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TYPE = re.compile(r"(?:struct|class|enum class) (\w+)(?: final)?(?: : .*)? \{")
OPENING = re.compile(r"namespace ?([\w:]*) \{")


def types_in(file: Path) -> Iterator[str]:
    """Their qualified names. Those in an unnamed namespace cannot clash."""
    scopes: list[str] = []
    for line in file.read_text().splitlines():
        if opening := OPENING.match(line):
            scopes.append(opening[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (found := TYPE.match(line)) and scopes and all(scopes):
            yield "::".join([*scopes, found[1]])


def main() -> int:
    places: dict[str, list[str]] = defaultdict(list)
    for file in sorted([*ROOT.glob("src/**/*.h"), *ROOT.glob("src/**/*.cpp")]):
        for name in types_in(file):
            places[name].append(str(file.relative_to(ROOT)))
    clashes = {name: files for name, files in places.items() if len(files) > 1}
    for name, files in clashes.items():
        print(f"{name} is defined in {' and '.join(files)}: rename one", file=sys.stderr)
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
