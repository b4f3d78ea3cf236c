"""Installs the build, moves the tree, and uses what is in it."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support.programs import BUILD, SOURCE, output_of, scratch_folder, serving


class InstalledTree(unittest.TestCase):
    scratch: Path
    tree: Path
    dwell: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = cls.enterClassContext(scratch_folder())
        # Installing the whole build would overwrite the manifest of a real installation.
        output_of("cmake", "--install", BUILD / "packaging", "--prefix", cls.scratch / "prefix")
        cls.tree = (cls.scratch / "prefix").rename(cls.scratch / "an odd földer")
        cls.dwell = cls.tree / "bin/dwell"

    def test_it_imports_reports_and_serves_through_a_link(self) -> None:
        link = self.scratch / "dwell"
        link.symlink_to(self.dwell)
        folded, recording = self.scratch / "in.folded", self.scratch / "out.dwell"
        folded.write_text("main;parse_header 30\nmain;send_reply 10\n")
        output_of(link, "import", folded, "-o", recording)
        self.assertIn("parse_header", output_of(link, "report", recording))
        with serving(link, "ui", recording, "--no-open") as ui:
            self.assertIn(b"<script", ui.get(""))
            answer = json.loads(ui.get("api/sql", query="SELECT sum(weight) FROM samples"))
            self.assertEqual(answer["rows"], [[40]])

    def test_no_library_comes_from_the_build_or_the_current_folder(self) -> None:
        self.assertNotIn(f"{BUILD}/", output_of("ldd", self.dwell))
        for program in (self.dwell, BUILD / "dwell"):
            for path in re.findall(r"R\w*PATH.*\[(.*)\]", output_of("readelf", "-d", program)):
                for folder in path.split(":"):
                    self.assertRegex(folder, r"^(/|\$ORIGIN/)")

    def test_the_package_recommends_each_library_that_is_loaded_on_first_use(self) -> None:
        control = (SOURCE / "packaging/debian/control").read_text()
        recommended = re.findall(r"lib[\w.+-]+", re.findall(r"^Recommends:(.*)", control, re.M)[0])
        loaders = [file for file in SOURCE.glob("src/**/*.cpp") if "dlopen(" in file.read_text()]
        self.assertEqual(len(recommended), len(loaders), f"{recommended} for {loaders}")

    def test_the_version_names_the_format_that_is_written(self) -> None:
        folded = self.scratch / "one.folded"
        folded.write_text("main 1\n")
        query = "SELECT value FROM meta WHERE key = 'format_version'"
        written = output_of(self.dwell, "sql", folded, query, "--format", "tsv").split()[1]
        self.assertRegex(output_of(self.dwell, "--version"),
                         r"\(commit ([0-9a-f]{12,}(-dirty)?|unknown), file format " + written + ",")

    def test_the_licences_name_what_is_bundled(self) -> None:
        licences = self.tree / "share/doc/dwell/licences"
        browser = (licences / "browser-view.txt").read_text()
        for package in json.loads((SOURCE / "ui/package.json").read_text())["dependencies"]:
            self.assertEqual(f"= {package} " in browser, package != "esbuild", package)
        if (self.tree / "lib/dwell/libduckdb.so").exists():
            duckdb = (licences / "duckdb.txt").read_text()
            for words in ("DuckDB Foundation", "Mbed TLS Contributors", "Apache License"):
                self.assertIn(words, duckdb)

    def test_each_command_has_a_clean_man_page_with_its_flags(self) -> None:
        pages = self.tree / "share/man/man1"
        declared = output_of(BUILD / "tests/promises/list_declared", "commands")
        flags = re.findall(r"^dwell ([a-z ]+) (--[\w-]+)", declared, re.M)
        self.assertIn(("fleet top", "--since"), flags)
        texts = {page.stem: output_of("mandoc", "-Tascii", page) for page in pages.iterdir()}
        texts = {name: re.sub(".\b", "", text) for name, text in texts.items()}
        for command, flag in flags:
            page = "dwell-" + command.replace(" ", "-")
            self.assertIn(flag, texts[page])
            self.assertIn(f"{page}(1)", texts["dwell"])
        lint = subprocess.run(["mandoc", "-Tlint", "-Wwarning", *pages.iterdir()], text=True,
                              capture_output=True, check=False)
        self.assertEqual(lint.stdout + lint.stderr, "")

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_the_units_are_valid(self) -> None:
        # systemd looks for a program without a path only in the system's folders.
        for name in ("dwell-agent.service", "dwell-server.service"):
            text = (self.tree / "lib/systemd/system" / name).read_text()
            unit = self.scratch / name
            unit.write_text(text.replace("ExecStart=dwell ", f'ExecStart="{self.dwell}" '))
            verdict = subprocess.run(
                ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit],
                env=os.environ | {"SYSTEMD_LOG_LEVEL": "warning"}, text=True, capture_output=True,
                check=False)
            self.assertEqual(verdict.returncode, 0, verdict.stderr)
            self.assertNotIn(name, verdict.stderr)
