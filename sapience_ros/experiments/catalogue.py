"""Every experiment, by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sapience_ros.experiments import (
    ablation,
    bees,
    cerebellum,
    conditioning,
    curiosity,
    habit,
    hierarchy,
    latency,
    layers,
    local_control,
    maze,
    revisiting,
    sequence,
    working_memory,
)
from sapience_ros.experiments.trial import Plan, Result, Table

EXPERIMENTS: dict[str, Callable[[Plan], Result]] = {
    "dopamine": conditioning.dopamine,
    "conditioning": conditioning.conditioning,
    "bees": bees.run,
    "sequence": sequence.run,
    "working-memory": working_memory.run,
    "cues": working_memory.cues,
    "habit": habit.run,
    "cerebellum": cerebellum.run,
    "curiosity": curiosity.run,
    "hierarchy": hierarchy.run,
    "ablation": ablation.run,
    "maze": maze.run,
    "homing": revisiting.homing,
    "posing": revisiting.posing,
    "speed-accuracy": layers.speed_accuracy,
    "bumps-and-trails": layers.bumps_and_trails,
    "local-control": local_control.run,
    "delay": latency.delay,
    "pushes": latency.pushes,
}


def cells_of(table: Table) -> list[list[str]]:
    """Return figures as rows of text, under the names of their columns."""

    def text(value: Any) -> str:
        return f"{value:,}" if isinstance(value, int) else str(value)

    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    return [
        ["", *columns],
        *([name, *(text(row.get(c, "")) for c in columns)] for name, row in table.items()),
    ]


def as_markdown(table: Table) -> str:
    """Return figures as a Markdown table that also lines up in a terminal."""
    rows = cells_of(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
