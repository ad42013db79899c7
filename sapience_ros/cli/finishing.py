"""What a command does once its run is over."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sapience_ros.cli import evaluation as judging
from sapience_ros.cli.report import write_comparison, write_report
from sapience_ros.cli.summary import describe
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds import bags


def finish(
    folder: RunFolder,
    *,
    as_json: bool,
    evaluation: dict[str, dict[str, Any]] | None = None,
    bag: dict[str, Any] | None = None,
    page: Path | None = None,
) -> None:
    """Write the report and print the run's figures."""
    figures = write_report(folder, evaluation, page)
    if as_json:
        print(json.dumps(figures | {key: x for key, x in (("evaluation", evaluation), ("bag", bag)) if x}))
        return
    print(describe(figures))
    if evaluation:
        print(f"Fresh attempts, with learning frozen:\n{judging.describe(evaluation)}")
    if figures["checkpoint"]:
        print(f"Checkpoint: {figures['checkpoint']}")
    print(f"Report: {figures['report']}")
    if bag:
        print(bags.describe(bag))


def compare(folders: Sequence[RunFolder], page: Path, *, as_json: bool) -> None:
    """Write one page about some runs, and print the figures of each."""
    runs = write_comparison(folders, page)
    lines = [f"{name}: {describe(figures)}" for name, figures in runs.items()]
    print(json.dumps(runs) if as_json else "\n".join([*lines, f"Report: {page}"]))
