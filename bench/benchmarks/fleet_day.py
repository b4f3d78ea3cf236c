"""A simulated day of 1,000 hosts: whether the answers are right, and how long they take."""

import time

from harness.bench import Bench, new_bench
from harness.fleet import SIMULATOR, STORES, Server, new_store, serve
from harness.pages import table
from harness.programs import BenchError, Outcome
from harness.rounds import interleave, summary

ROUNDS = 5
HOSTS = 1000
HOUR = 3600
QUESTIONS = ["top", "top --by release", "top --min-wait 100ms", "diff --by release",
             "diff --after release=2", "outliers"]


def check_answers(server: Server, hours: Outcome, minutes: Outcome) -> None:
    """The names are those of tests/simulator/fleet.h."""
    stall = server.ask(["outliers"])["rare"][0]["waits"][0]
    change = server.ask(["diff", "--by", "release"])["stacks"][0]
    top = server.ask(["top"])
    checks = {
        "the sums are exact":
            top["total"] == hours.figure("active") + minutes.figure("active")
            and top["total"] + top["idle"] == hours.figure("total") + minutes.figure("total"),
        "the stall is first":
            "reload_certificates" in stall["frames"]
            and f"stalled_host {stall['host']}" in hours.output,
        "the regression is first":
            "serialize_reply" in change["frames"] and not change["within_noise"],
        "like groups have no finding": server.ask(["diff", "--by", "group"])["findings"] == 0}
    for claim, holds in checks.items():
        if not holds:
            raise BenchError(f"it is not so that {claim}")


def column_of(bench: Bench, name: str, rounds: int) -> list[str]:
    """As on a real day, all hours but the last are rolled up."""
    start = int(time.time()) // HOUR * HOUR - 24 * HOUR
    with new_store(bench, name) as store:
        with serve(bench, store) as server:
            hours = server.simulate(HOSTS, start, 23, HOUR, stall=start + 40_000)
            server.stop()
        rolling_up = bench.seconds([SIMULATOR / "roll_up_store", store.place])
        with serve(bench, store) as server:
            minutes = server.simulate(HOSTS, start + 23 * HOUR, 60, 60)
            check_answers(server, hours, minutes)
            times = interleave(rounds, QUESTIONS, lambda question: bench.seconds(
                server.command([*question.split(), "--since", "26h"])))
            peak_bytes = server.stop().peak_bytes
        return [*(summary(seconds, 2) for seconds in times.values()),
                f"{(hours.figure('rows') + minutes.figure('rows')) / 1e6:.1f}",
                f"{rolling_up:.0f}", f"{store.size() / 1e6:,.0f}", f"{peak_bytes / 1e6:,.0f}"]


def measure(rounds: int) -> str:
    with new_bench() as bench:
        columns = [column_of(bench, name, rounds) for name in STORES]
    titles = [*(f"`fleet {question}`, s" for question in QUESTIONS), "Rows sent, millions",
              "Rolling up 23 hours, s", "Stored, MB", "The server's peak memory, MB"]
    return table(["", *STORES], [list(row) for row in zip(titles, *columns)])
