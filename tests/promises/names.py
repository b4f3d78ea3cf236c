"""The names that scripts rely on. Run as a program, it adds the new ones to names/*.txt."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import made_up
import stored
from stored import DWELL
from support.programs import BUILD, Server, output_of, running, scratch_folder, serving

HERE = Path(__file__).parent
PERIOD = ["--from", "2024-01-01T00:00:00Z", "--to", "2024-01-01T06:00:00Z"]  # As stored.PERIOD.


def lines_of(file: Path) -> list[str]:
    return [line for line in file.read_text().splitlines() if line and not line.startswith("#")]


def key_paths(value: Any, path: str = "") -> Iterator[str]:
    """As jq writes them, such as .findings[].kind. All levels of a tree count as its first."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from key_paths(member, path.removesuffix(f".{key}[]") + f".{key}")
    elif isinstance(value, list):
        for member in value:
            yield from key_paths(member, f"{path}[]")


def questions(kind: str) -> Iterator[tuple[str, str]]:
    """Those of questions.txt that begin with the word: each one's name, and the rest."""
    for line in lines_of(HERE / "questions.txt"):
        name, _, rest = line.partition("|")
        if name.split()[0] == kind:
            yield name.strip(), rest.strip()


def keys_of_commands(kind: str, folder: Path, *more: str) -> Iterator[str]:
    for name, rest in questions(kind):
        words = [*name.removeprefix("dwell").split(), *shlex.split(rest), *more]
        yield from keys_in(name, output_of(DWELL, *words, "--format", "json", cwd=folder))


def keys_in(name: str, answer: str | bytes) -> Iterator[str]:
    return (f"{name} {path}" for path in key_paths(json.loads(answer)))


def keys_of_route(server: Server, name: str, query: str) -> Iterator[str]:
    return keys_in(name, server.get(name.split()[1], **dict(parse_qsl(query))))


def keys_of_failure(server: Server, kind: str) -> Iterator[str]:
    status, answer = server.send("api/absent")
    assert status == 404, answer
    return keys_in(f"{kind} failure", answer)


@contextmanager
def files_to_ask() -> Iterator[Path]:
    with stored.unpacked(stored.RELEASES[0]) as folder:
        made_up.write_files(folder)
        yield folder


def command_keys() -> Iterator[str]:
    with files_to_ask() as folder:
        yield from keys_of_commands("dwell", folder)


def ui_keys() -> Iterator[str]:
    asked = [(name, *rest.partition(" ")[::2]) for name, rest in questions("ui")]
    with files_to_ask() as folder:
        for file in {file for _, file, _ in asked}:
            baseline = file if file == "lossy.dwell" else "rootless.dwell"
            with serving(DWELL, "ui", folder / file, "--baseline", folder / baseline,
                         "--no-open", "--query-time", "2m") as server:
                yield from keys_of_failure(server, "ui")
                for name, about, query in asked:
                    if about == file:
                        yield from keys_of_route(server, name, query)


def keys_of_questions(server: Server, folder: Path) -> Iterator[str]:
    yield from keys_of_commands("fleet", folder, "--server", server.url, *PERIOD)
    for name, query in questions("server"):
        yield from keys_of_route(server, name, f"{query}&{urlencode(stored.PERIOD)}")


def keys_of_agent(server: Server, folder: Path) -> Iterator[str]:
    with running("sleep", "infinity") as target, serving(
            DWELL, "agent", "--server", server.url, "--spool", folder / "spool",
            "--backend", "proc", "--pid", str(target.pid)) as agent:
        yield from keys_of_route(agent, "agent healthz", "")


def fleet_keys() -> Iterator[str]:
    with stored.unpacked(stored.RELEASES[0]) as folder:
        with stored.fleet_server(folder / "store") as server:
            yield from keys_of_questions(server, folder)
    with scratch_folder() as folder, stored.fleet_server(folder / "store") as server:
        for upload in made_up.uploads():
            status, receipt = server.send("upload", upload)
            assert status == 200, receipt
            yield from keys_in("server upload", receipt)
        yield from keys_of_questions(server, folder)
        yield from keys_of_route(server, "server healthz", "")
        yield from keys_of_failure(server, "server")
        yield from keys_of_agent(server, folder)


def sql_names() -> Iterator[str]:
    with stored.unpacked(stored.RELEASES[0]) as folder:
        with serving(DWELL, "ui", folder / "traced.dwell", "--no-open") as server:
            for table in json.loads(server.get("api/sql/schema"))["tables"]:
                yield from (f"{table['name']}.{column['name']}" for column in table["columns"])


def declared(kind: str) -> Iterator[str]:
    yield from output_of(BUILD / "tests/promises/list_declared", kind).splitlines()


PRESENT: dict[str, Callable[[], Iterator[str]]] = {
    "flags": lambda: declared("commands"),
    "routes": lambda: declared("routes"),
    "sql": sql_names,
    "command-keys": command_keys,
    "ui-keys": ui_keys,
    "fleet-keys": fleet_keys,
}


def promised(kind: str) -> set[str]:
    return set(lines_of(HERE / f"names/{kind}.txt"))


def main() -> None:
    for kind, present in PRESENT.items():
        before = promised(kind)
        after = before | set(present())
        (HERE / f"names/{kind}.txt").write_text("".join(f"{name}\n" for name in sorted(after)))
        print(f"{kind}: {len(after - before)} new, {len(after)} in all")


if __name__ == "__main__":
    main()
