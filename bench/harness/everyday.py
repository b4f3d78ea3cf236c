"""The workload whose functions time themselves, beside what a recording says of them."""

from typing import NamedTuple

from harness.bench import Bench
from harness.programs import Outcome

FUNCTIONS = ["cpu_work", "long_sleeps", "five_calls", "short_sleeps", "contended_mutex",
             "read_pipe", "deep_recursion", "take_signal"]


class FunctionTime(NamedTuple):
    name: str
    own_ns: int
    recorded_ns: int  # In stacks that hold both main and the function.


def function_times(bench: Bench, outcome: Outcome) -> list[FunctionTime]:
    """For the last recording, which must be of `workload everyday`."""
    recorded = {name: int(ns) for name, ns in bench.query(f"""
        SELECT name, sum(weight) FROM samples JOIN stacks USING (stack_id),
                                      unnest({FUNCTIONS}) AS functions(name)
        WHERE event = 'wall' AND list_has_all(frames, ['main', name]) GROUP BY name""")}
    return [FunctionTime(name, outcome.figure(name), recorded.get(name, 0)) for name in FUNCTIONS]
