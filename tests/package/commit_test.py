"""The commit that --version names, from a clone and from an archive."""

import shutil
import unittest
from pathlib import Path

from support.programs import SOURCE, output_of, scratch_folder

SCRIPT = "cmake/scripts/commit.cmake"


@unittest.skipUnless((SOURCE / ".git").exists(), "an archive has its commit filled in already")
class Commit(unittest.TestCase):
    def setUp(self) -> None:
        self.clone = self.enterContext(scratch_folder())
        self.output = self.enterContext(scratch_folder()) / "commit.txt"
        (self.clone / SCRIPT).parent.mkdir(parents=True)
        for name in (SCRIPT, ".gitattributes"):
            shutil.copy(SOURCE / name, self.clone / name)
        self.git("init")
        self.git("add", ".")
        self.git("-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Start")
        self.head = self.git("rev-parse", "HEAD")[:12]

    def git(self, *words: str) -> str:
        return output_of("git", "-C", self.clone, *words)

    def named_in(self, source: Path) -> str:
        output_of("cmake", f"-DSOURCE={source}", f"-DOUTPUT={self.output}", "-P", source / SCRIPT)
        return self.output.read_text().strip()

    def test_a_clone_names_its_head_and_any_change(self) -> None:
        self.assertEqual(self.named_in(self.clone), self.head)
        written = self.output.stat().st_mtime_ns
        self.named_in(self.clone)
        self.assertEqual(self.output.stat().st_mtime_ns, written, "every build would link again")
        (self.clone / ".gitattributes").write_text("")
        self.assertEqual(self.named_in(self.clone), self.head + "-dirty")

    def test_an_archive_names_its_commit(self) -> None:
        folder = self.enterContext(scratch_folder())
        self.git("archive", "HEAD", f"--output={folder}/source.tar")
        shutil.unpack_archive(folder / "source.tar", folder)
        self.assertEqual(self.named_in(folder), self.head)

    def test_a_copy_does_not_take_the_commit_of_a_repository_around_it(self) -> None:
        shutil.copytree(self.clone / "cmake", self.clone / "copy/cmake")
        self.assertEqual(self.named_in(self.clone / "copy"), "unknown")
