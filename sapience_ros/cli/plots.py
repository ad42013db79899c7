"""The report's plots of a journal. A panel with nothing to show is left out."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sapience_ros.cli.causes import paid_by_term
from sapience_ros.runs.eras import ERAS
from sapience_ros.runs.journal import ATTEMPTS, BLOCK_TICKS, Row, read_journal
from sapience_ros.runs.watch import ENDINGS, TASK
from sapience_ros.worlds.competence import RECENT

COLOURS = {1: "tab:green", -1: "tab:red", 0: "tab:blue"}
OUTCOMES = {1: "success", -1: "failure", 0: "neither"}
SPAN_COLOURS = {"frozen": "tab:cyan", "taught": "tab:orange"}
SUCCESSES = f"Successes in the last {RECENT} attempts"
MOST_POINTS, MOST_CURVES, SMOOTHED_BLOCKS = 2000, 10, 5

# Each panel's title, and for each of its curves the journal's topic and field, and a label.
PANELS = {
    "Belief network: kernels": [("belief", "kernels", "")],
    "Belief network: curiosity": [
        ("curiosity", "information_gain", "information gain (bits)"),
        ("curiosity", "novelty", "novelty"),
    ],
    "Belief network: world model's error": [("foresight", "model_error", "")],
    "Sequential memory: prediction error": [("prediction", "error", "")],
    "Working memory: cells a tick": [("cells", "written", "written"), ("cells", "shown", "read")],
    "Serial decision maker": [("choice", "value", "value"), ("choice", "dopamine", "dopamine")],
    "Parallel decision memory: confidence": [("habit", "confidence", "")],
    "Who drove: share of ticks": [
        ("executed", source, source)
        for source in ("deliberate", "habit", "goal", "teleop", "recovery", "stop")
    ],
    "Exploration": [("choice", "explore_next", "share of ticks"), ("executed", "action_rate", "action rate")],
    "Behaviour memory: progress to a goal": [("pursuit", "confidence", "")],
    "Delay from command to effect: ticks": [("foresight", "delay", "")],
}


class Curve(NamedTuple):
    """Values against ticks."""

    label: str
    ticks: Sequence[float]
    values: Any


Panels = dict[str, Callable[[Axes], None]]  # what draws each, by its title


def _curve(label: str, rows: Sequence[Row], field: str) -> Curve:
    return Curve(label, [row["tick"] for row in rows], [row.get(field, 0) for row in rows])


def _smoothed(curve: Curve, count: int) -> Curve:
    """Return the mean of the last few values at each point."""
    sums = np.convolve([*curve.values, 0], np.ones(count))[: len(curve.ticks)]
    return curve._replace(values=sums / np.minimum(np.arange(len(sums)) + 1, count))


def _lines(curves: Sequence[Curve], axes: Axes) -> None:
    handles = []
    for _, ticks, values in curves:
        step = len(ticks) // MOST_POINTS + 1
        handles += axes.plot(ticks[::step], values[::step], marker="." if len(ticks) < 10 else "")
    if any(curve.label for curve in curves):  # named outright, or one that starts with _ would be dropped
        axes.legend(handles, [curve.label for curve in curves], fontsize=8)


def _line_panels(curves: Mapping[str, Sequence[Curve]]) -> Panels:
    shown = {title: [curve for curve in some if np.any(curve.values)] for title, some in curves.items()}
    return {title: partial(_lines, some) for title, some in shown.items() if some}


def _successes(label: str, attempts: Sequence[Row]) -> Curve:
    wins = [attempt["outcome"] > 0 for attempt in attempts]
    counts = np.convolve([*wins, 0], np.ones(RECENT))[: len(wins)]
    return Curve(label, [attempt["tick"] for attempt in attempts], counts)


def _returns(attempts: Sequence[Row], axes: Axes) -> None:
    for outcome, colour in COLOURS.items():
        if rows := [row for row in attempts if row["outcome"] == outcome]:
            axes.scatter(*_curve("", rows, "reward")[1:], s=12, c=colour, label=OUTCOMES[outcome])
    if any(row["outcome"] for row in attempts):
        axes.legend(fontsize=8)


def ending_name(ending: Row) -> str:
    """Return why an attempt ended."""
    return f"{ending['term'] or 'time limit'} ({OUTCOMES[ending['outcome']]})"


def _terms(journal: Path) -> list[Curve]:
    """Return what the largest terms paid."""
    if not (blocks := [row for row in read_journal(journal, TASK) if row["steps"]]):
        return []
    ticks = [row["tick"] for row in blocks]
    curves = [Curve(name, ticks, np.transpose(paid)[0]) for name, paid in paid_by_term(blocks).items()]
    curves.sort(key=lambda curve: -np.abs(curve.values).sum())
    return [_smoothed(curve, SMOOTHED_BLOCKS) for curve in curves[:MOST_CURVES]]


def _endings(journal: Path) -> list[Curve]:
    """Return the share of each way to end, if there is more than one."""
    endings = read_journal(journal, ENDINGS)
    ticks, names = [row["tick"] for row in endings], list(map(ending_name, endings))
    common = [name for name, _ in Counter(names).most_common(MOST_CURVES)]
    return [
        _smoothed(Curve(name, ticks, [each == name for each in names]), RECENT)
        for name in common
        if common[1:]
    ]


def spans(journal: Path) -> Iterator[tuple[str, int, int]]:
    """Yield each stretch that was frozen or taught, with its first and last tick, to the nearest block."""
    marks = {
        "frozen": [
            (row["tick"], row["learning"] < row["armed"] / 2) for row in read_journal(journal, "observation")
        ],
        "taught": [(row["tick"], row["teleop"] > 0) for row in read_journal(journal, "executed")],
    }
    for kind, blocks in marks.items():
        for marked, group in itertools.groupby(blocks, lambda block: block[1]):
            if marked:
                ticks = [tick for tick, _ in group]
                yield kind, ticks[0] - BLOCK_TICKS, ticks[-1]


def _figure(panels: Panels, columns: int, journal: Path | None = None) -> Figure | None:
    """Return panels in a grid, with a journal's spans and breaks marked on each."""
    if not panels:
        return None
    rows = math.ceil(len(panels) / columns)
    figure, first = Figure((11, 0.4 + rows * 5.6 / columns**0.8), layout="constrained"), None
    marks: dict[str, Artist] = {}
    stretches = list(spans(journal)) if journal else []
    breaks = [era["tick"] for era in read_journal(journal, ERAS) if era["why"]] if journal else []
    for number, (title, draw) in enumerate(panels.items(), 1):
        draw(axes := figure.add_subplot(rows, min(columns, len(panels)), number, sharex=first))
        axes.set_title(title, fontsize=10)
        if title == SUCCESSES:
            axes.set(ylim=(0, RECENT + 0.5), yticks=range(0, RECENT + 1, 5))
        axes.set_xlabel("tick", fontsize=8)
        first = first or axes
        for kind, start, end in stretches:
            marks[kind] = axes.axvspan(start, end, color=SPAN_COLOURS[kind], alpha=0.15, linewidth=0)
        for tick in breaks:
            marks["a new reward, or going back"] = axes.axvline(tick, color="0.4", linestyle=":")
    if marks:
        figure.legend(marks.values(), marks, loc="outside upper right", ncols=len(marks), fontsize=9)
    return figure


def progress_figure(journal: Path) -> Figure | None:
    """Return the returns, the successes, the reward by term and why attempts ended."""
    attempts = read_journal(journal, ATTEMPTS)
    panels: Panels = {"Return of each attempt": partial(_returns, attempts)} if attempts else {}
    curves = {
        SUCCESSES: [_successes("", attempts)],
        "Reward a tick, by term": _terms(journal),
        f"Why attempts ended: share of the last {RECENT}": _endings(journal),
    }
    if not any(row["outcome"] > 0 for row in attempts):
        curves = {"Mean reward a tick": [_curve("", read_journal(journal, "observation"), "reward")]} | curves
    return _figure(panels | _line_panels(curves), 2, journal)


def regions_figure(journal: Path) -> Figure | None:
    """Return what each region did, and how the nodes kept up."""
    curves = {
        title: [_curve(label, read_journal(journal, topic), field) for topic, field, label in some]
        for title, some in PANELS.items()
    }
    ages, dropped = [], []
    for path in sorted(journal.glob("health.*.jsonl")):
        node, rows = path.stem.removeprefix("health."), read_journal(journal, path.stem)
        oldest = [max((ms for key, ms in row.items() if key.startswith("age of")), default=0) for row in rows]
        dropped.append(_curve(node, rows, "share of updates dropped"))
        ages.append(dropped[-1]._replace(values=oldest))
    health = {"Each node's oldest input: ms": ages, "Share of updates dropped": dropped}
    return _figure(_line_panels(curves | health), 3, journal)


def comparison_figure(journals: Mapping[str, Path]) -> Figure | None:
    """Return the curves of some runs, by name, on shared axes. A run has one colour throughout."""
    returns, successes, rewards = [], [], []
    for name, journal in journals.items():
        attempts = read_journal(journal, ATTEMPTS)
        returns.append(_smoothed(_curve(name, attempts, "reward"), RECENT))
        successes.append(_successes(name, attempts))
        rewards.append(
            _smoothed(_curve(name, read_journal(journal, "observation"), "reward"), SMOOTHED_BLOCKS)
        )
    curves = {
        f"Mean return of the last {RECENT} attempts": returns,
        SUCCESSES: successes,
        "Mean reward a tick": rewards,
    }
    shown = {title: some for title, some in curves.items() if any(np.any(curve.values) for curve in some)}
    return _figure({title: partial(_lines, some) for title, some in shown.items()}, 2)
