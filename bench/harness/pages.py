"""Markdown for the docs."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.programs import ROOT, BenchError


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are aligned left, and the figures after them right."""
    lines = [header, *rows]
    widths = [max(len(cell) for cell in column) for column in zip(*lines)]
    cells = [[cell.ljust(width) if i < labels else cell.rjust(width)
              for i, (cell, width) in enumerate(zip(line, widths))] for line in lines]
    cells.insert(1, ["-" * (width - 1) + ("-" if i < labels else ":")
                     for i, width in enumerate(widths)])
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def provenance(name: str, rounds: int) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kernel = ".".join(platform.release().split(".")[:2])
    return (f"`bench/run {name} --rounds {rounds}` on {len(os.sched_getaffinity(0))} CPUs "
            f"({model[1] if model else platform.machine()}), Linux {kernel}.")


def find_block(name: str) -> tuple[re.Pattern[str], list[Path]]:
    """Its pattern, and the pages that have it."""
    block = re.compile(rf"<!-- bench:{name} -->(.*?)<!-- /bench -->", re.DOTALL)
    pages = [page for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
             if page.exists() and block.search(page.read_text())]
    if not pages:
        raise BenchError(f"no page has the markers <!-- bench:{name} --> and <!-- /bench -->")
    return block, pages


def read_block(name: str) -> str:
    block, pages = find_block(name)
    return str(block.findall(pages[0].read_text())[0]).strip()


def replace_block(name: str, text: str) -> None:
    block, pages = find_block(name)
    for page in pages:
        page.write_text(block.sub(lambda _: f"<!-- bench:{name} -->\n{text}\n<!-- /bench -->",
                                  page.read_text()))
