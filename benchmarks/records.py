"""The benchmarks' results: a file of JSON lines for each, with a line for each run."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parent / "results"

Run = dict[str, Any]


def results(file: str, /, **wanted: Any) -> list[Run]:
    """Return the finished runs that have the `wanted` values."""
    path = RESULTS / f"{file}.jsonl"
    runs = map(json.loads, path.read_text().splitlines() if path.exists() else ())
    return [run for run in runs if wanted.items() <= run.items()]


def add_result(file: str, run: Run) -> None:
    """Keep a finished run."""
    with (RESULTS / f"{file}.jsonl").open("a") as lines:
        print(json.dumps(run), file=lines)


def markdown(head: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a Markdown table."""
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in (head, *rows))
    return "\n".join([first, "|---" * len(head) + "|", *rest])
