"""Starts programs and measures what they used."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[2]
NOBODY = 65534

Words = Sequence[str | Path]


class BenchError(Exception):
    """A measurement could not be made."""


def status_bytes(pid: int, key: str) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{key}:\s*(\d+) kB", status)[0]) * 1024


@dataclass(frozen=True)
class Outcome:
    output: str  # Both streams.
    cpu_seconds: float  # Of the process itself, without its children.
    reported_peak: int
    inherited_peak: int  # The kernel's figure starts from that of the process that forked it.

    @property
    def peak_bytes(self) -> int:
        """Resident, of the process or its largest child."""
        if self.reported_peak <= self.inherited_peak:
            raise BenchError("the benchmark itself holds more memory than what it measures")
        return self.reported_peak

    def figure(self, name: str) -> int:
        """The sum of a workload's lines "NAME VALUE"."""
        values = [int(line.split()[1]) for line in self.output.splitlines()
                  if line.startswith(name + " ")]
        if not values:
            raise BenchError(f"the workload printed no figure {name}:\n{self.output}")
        return sum(values)


class Process(contextlib.AbstractContextManager["Process"]):
    """Runs in a process group of its own, which ends with the `with` block."""

    def __init__(self, command: Words, folder: Path, as_nobody: bool = False) -> None:
        self._name = shlex.join(map(str, command))
        self._log: IO[bytes] = tempfile.TemporaryFile("a+b")
        identity = NOBODY if as_nobody else None
        Path("/proc/self/clear_refs").write_text("5")  # Our peak starts again from the present.
        # With another HOME and no more, no config file or debuginfod server takes part.
        self._child = subprocess.Popen(
            command, cwd=folder, env={"PATH": os.environ["PATH"], "HOME": str(folder)},
            stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log, start_new_session=True,
            user=identity, group=identity, extra_groups=[] if as_nobody else None)
        self.pid = self._child.pid
        self._inherited_peak = status_bytes(os.getpid(), "VmHWM")

    def __exit__(self, *_: object) -> None:
        if self._child.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self._child.wait()
        self._log.close()

    def output(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def signal(self, number: signal.Signals) -> None:
        os.kill(self.pid, number)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        user, system = fields[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG) is not None

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            if self.has_ended() or time.monotonic() > deadline:
                raise BenchError(f"{self._name} did not get ready:\n{self.output()}")
            time.sleep(0.01)

    def wait_for_output(self, text: str) -> None:
        self.wait_until(lambda: text in self.output())

    def finish(self) -> Outcome:
        """Waits for it to succeed."""
        # wait4() adds the children's time, so the process's own is read before it is reaped.
        os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        cpu_seconds = self.cpu_seconds()
        _, status, usage = os.wait4(self.pid, 0)
        self._child.returncode = os.waitstatus_to_exitcode(status)
        if status != 0:
            raise BenchError(f"{self._name} ended with {self._child.returncode}:\n{self.output()}")
        return Outcome(self.output(), cpu_seconds, usage.ru_maxrss * 1024, self._inherited_peak)
