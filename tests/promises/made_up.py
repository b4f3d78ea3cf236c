"""Inputs with what no fixture has, or has only by chance, so that the answers have every key."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from stored import EPOCH
from support.programs import BUILD, PATIENCE, SOURCE, output_of

# As tests/traces/trace.h describes.
TRACE = """
    0 thread 1 name=client cpu=0 | 0 thread 2 name=holder cpu=1
    0 blind dm-0 stacked
    1ms sample 1 900ms main;walk;walk;walk
    3ms irq timer dur=1ms
    5ms request vda write 4096 dur=1ms queue=1ms by=1
    6ms hit driver:send {"tag":1} by=1 | 7ms hit driver:done {"tag":1}
    9ms enter 1 futex 0x1000 128 2
    10ms block 1 stack=main;take_lock;pthread_mutex_lock
    20ms sample 2 900ms main;hold
    1000ms wake 1 by=2 stack=main;hold;pthread_mutex_unlock
    1010ms run 1 | 1011ms exit 1 0 stack=main;take_lock;pthread_mutex_lock
    1099ms enter 2 read 3 | 1100ms block 2 stack=main;fetch;read
    1200ms wake 2 kind=timer | 1201ms run 2 | 1202ms exit 2 -4 stack=main;fetch;read
    1300ms gap
    1400ms end"""
# Failed calls, waits for one lock, and time that is unknown because its events were lost.
LOSSY_TRACE = """
    0 thread 1 name=client cpu=0 | 0 thread 2 name=holder cpu=1
    1ms enter 1 read 3 | 2ms exit 1 -11 | 3ms enter 1 openat 3 | 4ms exit 1 -2
    """ + "".join(f"""
    {start}ms enter 1 futex 0x1000 128 2 | {start + 1}ms block 1 stack=main;pthread_mutex_lock
    {start + 50}ms wake 1 by=2 stack=main;pthread_mutex_unlock
    {start + 51}ms run 1 | {start + 52}ms exit 1 0""" for start in range(100, 600, 100)) + """
    700ms block 2 state=unknown stack=main | 700ms lose 5
    800ms end"""

SECOND = 10**9
# On each host: a second of work, and a loss.
UPLOAD = """
    version: 1  start: {start}  dur: {minute}
    labels {{ key: "host"  value: "{host}" }}
    labels {{ key: "release"  value: "{release}" }}
    frames {{ name: "work" }}  frames {{ name: "take_lock" }}
    stacks {{ frames: 0 }}  stacks {{ frames: 1 }}
    losses {{ cause: "the ring was full"  count: 1 }}
    series {{
      labels {{ key: "executable"  value: "shop" }}
      observed: {minute}
      sums {{ stack: 0  weight: 1000000000 }}
      {more}
    }}"""
# What makes one host unlike its peers.
STALL = f"""
    sums {{ stack: 1  state: SLEEPING  weight: {2 * SECOND} }}
    long_waits {{
      id: 1  ts: {EPOCH * SECOND}  dur: {2 * SECOND}  ended: true  state: SLEEPING  stack: 1
      waker_kind: THREAD  waker_tid: 2  waker_thread: "holder"  waker_stack: 0
    }}"""


def filtered(given: bytes, *words: str | Path) -> bytes:
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, timeout=PATIENCE,
                          check=True).stdout


def write_files(folder: Path) -> None:
    for name, trace in (("made_up.dwell", TRACE), ("lossy.dwell", LOSSY_TRACE)):
        filtered(trace.encode(), BUILD / "tests/browser/write_recording", "trace", folder / name)
    # `doctor` has a note on it, whatever debug files this machine has.
    output_of("strip", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink",
              "-o", folder / "stripped", "/bin/sh")


def uploads() -> Iterator[bytes]:
    for host in range(4):
        text = UPLOAD.format(start=EPOCH * SECOND, minute=60 * SECOND, host=f"web-{host}",
                             release=1 + host % 2, more=STALL if host == 0 else "")
        message = filtered(text.encode(), "protoc", "--encode=dwell.Upload",
                           f"--proto_path={SOURCE}/src/upload", "upload.proto")
        yield filtered(message, "zstd")
