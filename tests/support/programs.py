"""Runs programs for the tests that are written in Python."""

import os
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DWELL_BUILD", SOURCE / "build")).resolve()
PATIENCE = 120  # Seconds.

# Without the user's settings for dwell and Git, and without proxies.
ENVIRONMENT = {
    key: value for key, value in os.environ.items()
    if not key.startswith(("DWELL_", "DEBUGINFOD_", "SUDO_", "GIT_", "XDG_", "DESTDIR"))
    and not key.lower().endswith("_proxy")
} | {"HOME": "/nonexistent"}

Word = str | Path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="dwell-test-") as name:
        yield Path(name)


def output_of(*words: Word, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    outcome = subprocess.run(words, cwd=cwd, env=env or ENVIRONMENT, stdin=subprocess.DEVNULL,
                             capture_output=True, text=True, timeout=PATIENCE, check=False)
    if outcome.returncode != 0:
        raise AssertionError(f"{words} exited with {outcome.returncode}:\n{outcome.stderr}")
    return outcome.stdout


@contextmanager
def running(*words: Word, env: dict[str, str] | None = None) -> Iterator[subprocess.Popen[str]]:
    """At the end it gets SIGTERM, and time to finish."""
    with subprocess.Popen(words, env=env or ENVIRONMENT, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


@dataclass
class Server:
    url: str

    def send(self, target: str, body: bytes | None = None) -> tuple[int, bytes]:
        """The status and body of the answer to a GET, or with a body to a POST."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"{self.url.rstrip('/')}/{target}", body, PATIENCE) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read()

    def get(self, route: str, **parameters: str) -> bytes:
        query = "?" + urllib.parse.urlencode(parameters) if parameters else ""
        status, body = self.send(route + query)
        assert status == 200, f"{route}{query} gave {status}: {body!r}"
        return body


@contextmanager
def serving(*words: Word, env: dict[str, str] | None = None) -> Iterator[Server]:
    """Runs `dwell ui`, `dwell server` or `dwell agent` on a free port of loopback."""
    with running(*words, "--listen", "127.0.0.1:0", env=env) as process:
        assert process.stdout is not None
        url = process.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:"), f"{words} printed no URL"
        yield Server(url)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.05)
