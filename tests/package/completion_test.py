"""Presses Tab in each real shell, with the generated completions."""

import os
import pty
import re
import select
import shlex
import subprocess
import unittest
from pathlib import Path

from support.programs import BUILD, ENVIRONMENT, PATIENCE, output_of, scratch_folder

SHARE = BUILD / "packaging/share"

# What is typed after `dwell`, and what its last word becomes.
CASES = {
    "reco": "record",
    "--vers": "--version",
    "fle": "fleet",
    "fleet outl": "outliers",
    "fleet top --sin": "--since",
    "record --backend pr": "proc",
    "record --backend=pr": "--backend=proc",
    "record -e sched:sched_switch --no-s": "--no-stop",
    "record -o out --trace only-prog": "only-program",
    "record -- only-prog": "only-program",
    "record -- only-program --backe": "--backe",
    "report slow": "slow run.dwell",
    "report --brief --state running,sle": "running,sleeping",
    "report --thread slow": "slow",
    "export x --format parq": "parquet",
    "flame -o slow": "slow run.dwell",
    "diff a slow": "slow run.dwell",
    "symbolize --debug-dir s": "symbols",
    "config slow": "slow",
    "mistyped --fo": "--fo",
}


def read_until(terminal: int, pattern: str) -> re.Match[str]:
    text = ""
    while not (found := re.search(pattern, text)):
        if not select.select([terminal], [], [], PATIENCE)[0]:
            raise TimeoutError(f"no {pattern} in {text!r}")
        text += os.read(terminal, 4096).decode(errors="replace")
    return found


def completed_at_prompt(shell: list[str], setup: str, home: Path) -> dict[str, str]:
    """In that shell `dwell` is a function that prints its last word."""
    terminal, other_end = pty.openpty()
    environment = {"HOME": str(home), "PATH": f"{home}/bin:/usr/bin:/bin", "TERM": "vt100",
                   "INPUTRC": os.devnull}
    (home / "rc").write_text(
        setup + '\ndwell() { printf "[[%s]]\\n" "${@: -1}"; }\nPS1="ready> "\n')
    with subprocess.Popen(["setsid", "--ctty", *shell], stdin=other_end, stdout=other_end,
                          stderr=other_end, cwd=home, env=environment) as process:
        os.close(other_end)
        try:
            os.write(terminal, b". ./rc\n")
            read_until(terminal, "ready> ")
            last_words = {}
            for line in CASES:
                os.write(terminal, f"dwell {line}\t\n".encode())
                last_words[line] = read_until(terminal, r"(?s)\[\[(.*)\]\].*ready> ")[1]
            return last_words
        finally:
            process.kill()
            os.close(terminal)


class Completion(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.home = self.enterContext(scratch_folder())
        for folder in ("bin", "symbols"):
            (self.home / folder).mkdir()
        (self.home / "slow run.dwell").touch()
        (self.home / "bin/only-program").touch(0o755)

    def check(self, last_words: dict[str, str]) -> None:
        self.assertEqual({line: word.rstrip("/") for line, word in last_words.items()}, CASES)

    def test_bash(self) -> None:
        setup = ". " + shlex.quote(f"{SHARE}/bash-completion/completions/dwell")
        self.check(completed_at_prompt(["bash", "--norc", "--noprofile"], setup, self.home))

    def test_zsh(self) -> None:
        folder = shlex.quote(f"{SHARE}/zsh/site-functions")
        setup = f"fpath=({folder} $fpath); autoload compinit; compinit -u -D"
        self.check(completed_at_prompt(["zsh", "--no-rcs"], setup, self.home))

    def test_fish(self) -> None:
        script = "source $argv[1]; for line in $argv[2..]; complete -C \"dwell $line\"; echo .; end"
        environment = ENVIRONMENT | {"HOME": str(self.home), "PATH": f"{self.home}/bin:/usr/bin"}
        offers = output_of("fish", "--no-config", "-c", script, "--",
                           SHARE / "fish/vendor_completions.d/dwell.fish", *CASES,
                           cwd=self.home, env=environment)
        last_words = {}
        for line, block in zip(CASES, re.split(r"(?m)^\.\n", offers)):
            typed = line.split()[-1]
            # Fish also offers what merely resembles the word.
            words = [offer.split("\t")[0] for offer in block.splitlines()]
            last_words[line] = " | ".join(w for w in words if w.startswith(typed)) or typed
        self.check(last_words)
