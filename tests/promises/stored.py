"""Opens a release's stored files, and sums up what dwell reads from them."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from support.programs import (BUILD, ENVIRONMENT, Server, output_of, running, scratch_folder,
                              serving, wait_until)

DWELL = BUILD / "dwell"
RELEASES = sorted(Path(__file__).with_name("releases").glob("*"),
                  key=lambda folder: [int(part) for part in folder.name.split(".")])
# Rows age, and a server would remove those of an old fixture.
KEEP_ALL = [f"--retain{kind}=20000d" for kind in ("", "-intervals", "-waits", "-flights")]
# The fleet's files are dated 1 January 2024, since a server treats times that are ahead of its
# clock differently.
EPOCH = 1_704_067_200
HOUR = 3600
PERIOD = {"from": str(EPOCH * 10**9), "to": str((EPOCH + 6 * HOUR) * 10**9)}

Summary = dict[str, Any]


@contextmanager
def unpacked(release: Path) -> Iterator[Path]:
    with scratch_folder() as folder:
        output_of("tar", "--extract", "--no-same-owner", "-f", release / "files.tar.xz", cwd=folder)
        yield folder


def fleet_server(data: Path, env: dict[str, str] | None = None) -> AbstractContextManager[Server]:
    return serving(DWELL, "server", "--data", data, *KEEP_ALL, env=env)


def sql(recording: Path, query: str) -> Any:
    return json.loads(output_of(DWELL, "sql", recording, query, "--format", "json"))


def summary_of_recording(recording: Path, columns: dict[str, str]) -> Summary:
    """For each relation, its number of rows and a hash of those columns."""
    queries = [
        f"""SELECT '{relation}' AS relation, count(*) AS rows,
                   md5(coalesce(string_agg(line, '' ORDER BY line), '')) AS md5
            FROM (SELECT to_json(row({names}))::VARCHAR AS line FROM {relation})"""
        for relation, names in columns.items()]
    return {row["relation"]: {"columns": columns[row["relation"]], "rows": row["rows"],
                              "md5": row["md5"]}
            for row in sql(recording, " UNION ALL ".join(queries))}


def summary_of_rows(rows: list[Any]) -> Summary:
    lines = sorted(json.dumps(row, sort_keys=True) for row in rows)
    return {"rows": len(rows), "md5": hashlib.md5("".join(lines).encode()).hexdigest()}


def summary_of_fleet(server: Server, match: str) -> Summary:
    """The sums, long waits and flight recordings of the hosts that match."""
    def ask(route: str, **more: str) -> Any:
        return json.loads(server.get(f"api/{route}", match=match, idle="1", **PERIOD, **more))

    sums, waits = ask("stacks", by="host"), ask("waits", limit="20000")["waits"]
    flights = [server.get("api/flight", wait=wait["id"]) for wait in waits if wait["has_flight"]]
    return {
        "observed_ns": sums["observed_ns"],
        "sums": summary_of_rows([
            [row["group"], row["state"], row["total"], [sums["names"][i] for i in row["frames"]]]
            for row in sums["stacks"]]),
        "waits": summary_of_rows([
            [*(wait[key] for key in ("host", "labels", "tid", "thread", "syscall", "ts", "dur",
                                     "frames")), wait["waker"] and wait["waker"].get("frames")]
            for wait in waits]),
        "flights": summary_of_rows([hashlib.md5(flight).hexdigest() for flight in flights]),
    }


def summary_of_store(store: Path) -> Summary:
    with fleet_server(store) as server:
        return summary_of_fleet(server, "")


def summary_of_spool(spool: Path) -> Summary:
    """Has an agent send a copy of it to a new server."""
    with scratch_folder() as folder, fleet_server(folder / "store") as server:
        files = list(Path(shutil.copytree(spool, folder / "spool")).iterdir())
        with running("sleep", "infinity") as target, running(
                DWELL, "agent", "--server", server.url, "--spool", folder / "spool",
                "--label", "host=sender", "--backend", "proc", "--pid", str(target.pid)) as agent:
            wait_until(lambda: agent.poll() is not None or not any(f.exists() for f in files),
                       "the spool is sent")
        return summary_of_fleet(server, "host!=sender")


def summary_of_config(config: Path) -> Summary:
    environment = ENVIRONMENT | {"DWELL_CONFIG": str(config)}
    shown = json.loads(output_of(DWELL, "config", "--format", "json", env=environment))
    return {key: setting["value"] for key, setting in shown["call-graph"].items()}
