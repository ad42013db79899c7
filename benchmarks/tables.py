"""Write the manual's tables and plots again from `benchmarks/results/`: `python -m benchmarks.tables`.

A table replaces the one that has the same first line or, for an experiment, the same name.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks import (
    blind,
    camera,
    cliffs,
    control,
    crossq,
    gazebo,
    peers,
    retention,
    robots,
    science,
    skills,
)
from benchmarks.records import markdown, results

ROOT = Path(__file__).parents[1]
HEADLINES = {
    "arena": "a lidar robot reaching goals",
    "line_follower": "following a line from pixels",
    "reacher": "an arm of two joints",
    "reacher6": "an arm of six joints",
    "Pendulum-v1": "Pendulum",
    "CartPole-v1": "CartPole",
}
DEEP_LEARNERS = "sac", "ppo", "dqn"


def _steps(learner: str, task: str) -> tuple[float, str]:
    """Return a learner's median steps, and that rounded, in words."""
    if not (runs := results(learner, task=task)):
        return float("inf"), ""
    steps, capped = median(run["steps"] for run in runs), not any(run["competent"] for run in runs)
    return steps, f"{'over ' * capped}{round(steps, -2):,.0f}"


def headlines() -> str:
    """Return the README's comparison with deep RL."""
    rows = []
    for task, words in HEADLINES.items():
        (_, theirs), best = min((_steps(name, task), name) for name in DEEP_LEARNERS)
        rows.append((words, _steps("sapience", task)[1], f"{best.upper()}, {theirs}"))
    return markdown(("Task", "Steps to competence", "The best deep RL measured"), rows)


PAGES: dict[str, Callable[[], list[str]]] = {
    "README.md": lambda: [headlines()],
    "docs/benchmarks.md": lambda: [
        each.table() for each in (control, crossq, peers, retention, cliffs, blind, camera, skills)
    ],
    "docs/gazebo.md": lambda: [gazebo.table()],
    "docs/robots.md": lambda: [robots.table()],
    "docs/science.md": science.tables,
}


def page(name: str) -> str:
    """Return a page with its tables made anew."""
    text = (ROOT / name).read_text("utf-8")
    for table in PAGES[name]():
        experiment = re.match(r"\| `[\w-]+", table)
        first = re.escape(experiment[0]) + "[ `].*" if experiment else re.escape(table.splitlines()[0])
        before, after = re.split(first + r"(?:\n\|.*)+", text)
        text = before + table + after
    return text


def main() -> None:
    """Write the pages and the plots."""
    for name in PAGES:
        (ROOT / name).write_text(page(name), "utf-8")
    for name, plot in (("control", control.plot), ("peers", peers.plot)):
        plot().savefig(ROOT / f"docs/plots/{name}.png", dpi=80)


if __name__ == "__main__":
    main()
