"""Usage: python3 -m make_fixtures FOLDER RELEASE, from scripts/make-fixtures.

FOLDER holds `workload`, and the recordings in `files`. This adds the other stored formats, and
packs all into RELEASE with a summary of what they hold.
"""

import json
import os
import signal
import socket
import sys
import time
from pathlib import Path

import stored
from stored import DWELL, EPOCH, HOUR
from support.programs import BUILD, ENVIRONMENT, SOURCE, output_of, running, wait_until

RELATIONS = """meta threads thread_time modules frames stacks locks samples waits losses spans
    syscalls futex_wakes idle_gaps cpu_busy irqs block_io events""".split()


def clock_at(moment: int) -> dict[str, str]:
    """The environment of programs for which it is that time now."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    return ENVIRONMENT | {"LD_PRELOAD": str(library), "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                          "FAKETIME": f"{moment - int(time.time()):+d}", "NO_FAKE_STAT": "1"}


def watch_a_stall(url: str, spool: Path, clock: dict[str, str]) -> None:
    with running("./workload", "two_stalled", "400") as target:
        assert target.stdout is not None
        target.stdout.readline()
        with running(DWELL, "agent", "--server", url, "--spool", spool, "--pid", str(target.pid),
                     "--label", "release=1", "--interval", "1s", "--last", "2s",
                     "--trigger", "200ms", env=clock):
            time.sleep(2)
            target.send_signal(signal.SIGUSR1)
            time.sleep(3)


def make_spool(spool: Path) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        watch_a_stall(f"http://127.0.0.1:{deaf.getsockname()[1]}", spool, clock_at(EPOCH))
    # A name has the id of the boot. Every reader must take these for files of an earlier one.
    for file in list(spool.iterdir()):
        written, pid, _, rest = file.name.split("_")
        file.rename(spool / f"{written}_{pid}_00000000_{rest}")


def make_store(store: Path) -> None:
    """An hour of simulated hosts that is rolled up, and an agent's uploads that are not."""
    clock = clock_at(EPOCH + HOUR)
    with stored.fleet_server(store, clock) as server:
        plan = [8, EPOCH, 2, 60, EPOCH + 90]
        output_of(BUILD / "tests/simulator/simulate_fleet", server.url, *map(str, plan), env=clock)
    clock = clock_at(EPOCH + 4 * HOUR)
    with stored.fleet_server(store, clock) as server:
        watch_a_stall(server.url, Path("sent"), clock)
        wait_until(lambda: not any(Path("sent").iterdir()), "the agent's uploads are stored")


def make_config(folder: Path) -> None:
    folder.mkdir()
    (folder / "config").write_text(
        '# Every key, and every form of line.\n[include]\npath = "team #1.conf"\n\n[Call-Graph]\n'
        "print-type = fractal ; a comment\norder = callee\nthreshold = 2%\nprint-limit = 40\n"
        "sort-key = address\n")
    (folder / "team #1.conf").write_text("[call-graph]\nmode = dwarf\ndump-size = 128K\n")


def columns_of(recording: Path) -> dict[str, str]:
    query = " UNION ALL ".join(
        f"""SELECT '{name}' AS name, string_agg('"' || column_name || '"', ', ') AS columns
            FROM (DESCRIBE {name})""" for name in RELATIONS)
    return {row["name"]: row["columns"] for row in stored.sql(recording, query)}


def check_anonymous(recording: Path) -> None:
    """A database may compress its text, so this asks for it."""
    for relation in ("meta", "modules", "frames", "threads", "events"):
        text = json.dumps(stored.sql(recording, f"FROM {relation}"))
        for private in (str(SOURCE), "/home/", "/root/", "/tmp/"):
            assert private not in text, f"{relation} of {recording} holds {private}"


def main(folder: Path, release: Path) -> None:
    os.chdir(folder)
    files = folder / "files"
    recordings = {}
    for recording in files.glob("*.dwell"):
        check_anonymous(recording)
        recordings[recording.name] = stored.summary_of_recording(recording, columns_of(recording))
    make_spool(files / "spool")
    make_store(files / "store")
    make_config(files / "config")

    release.mkdir(parents=True)
    packing = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-I", "xz -9"]
    output_of("tar", "-cf", release / "files.tar.xz", *packing, *os.listdir(files), cwd=files)
    contents = {"recordings": recordings,
                "spool": stored.summary_of_spool(files / "spool"),
                "store": stored.summary_of_store(files / "store"),
                "config": stored.summary_of_config(files / "config/config")}
    (release / "contents.json").write_text(json.dumps(contents, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
