"""The check of scripts/lint that holds the folders' includes to the architecture's table."""

import subprocess
import sys
import unittest

from support.programs import SOURCE, scratch_folder


def faults_of(uses: dict[str, str], includes: dict[str, str]) -> str:
    """Each folder has one header, `all.h`, with that include."""
    with scratch_folder() as root:
        (root / "docs").mkdir()
        (root / "docs/architecture.md").write_text(
            "".join(f"| `src/{name}` | things | {used} |\n" for name, used in uses.items()))
        for name, header in includes.items():
            (root / "src" / name).mkdir(parents=True)
            (root / "src" / name / "all.h").write_text(f'#include "{header}"\n')
        outcome = subprocess.run([sys.executable, SOURCE / "scripts/lib/layers.py", root],
                                 capture_output=True, text=True, check=False)
        assert outcome.returncode == bool(outcome.stderr)
        return outcome.stderr


class Layers(unittest.TestCase):
    def test_the_table_and_base_are_allowed(self) -> None:
        includes = {"base": "stdio.h", "os": "base/all.h", "web": "os/all.h", "cli": "web/all.h"}
        self.assertEqual(faults_of({"base": "", "os": "", "web": "os", "cli": "all"}, includes), "")

    def test_another_include_is_named_with_its_line(self) -> None:
        for header in ("web/all.h", "../web/all.h"):
            self.assertRegex(faults_of({"os": "", "web": ""}, {"os": header, "web": "stdio.h"}),
                             "^src/os/all.h:1: .* os use web\n$")

    def test_the_table_must_match_the_tree(self) -> None:
        faults = faults_of({"os": "web", "web": "os", "gone": ""},
                           {"os": "stdio.h", "web": "os/all.h", "new": "stdio.h"})
        for fault in ("src/new has no row", "src/gone has a row", "nothing from web", "each other"):
            self.assertIn(fault, faults)
