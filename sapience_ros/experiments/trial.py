"""What the experiments share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from tqdm import tqdm

from sapience_ros.brain.brain import Brain

FIRST_SEED = 1000  # lower ones are for tuning

Env = gymnasium.Env[Any, Any]
Table = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Plan:
    """How much of an experiment to run. A quick one has one seed and leaves out the slowest rows."""

    seed_count: int = 10
    quick: bool = False

    def seeds(self, most: int = 10**6) -> Iterable[int]:
        """Return the seeds, with a progress bar."""
        return tqdm(
            range(FIRST_SEED, FIRST_SEED + (1 if self.quick else min(self.seed_count, most))),
            unit="seed",
            leave=False,
            disable=None,
        )


class Result(NamedTuple):
    """Named figures for each row, and the plot."""

    table: Table
    figure: Figure


class Step(NamedTuple):
    """What one action led to."""

    reward: float
    ended: bool
    info: dict[str, Any]


def brain_for(env: Env, seed: int, settings: Mapping[str, Any] | None = None) -> Brain:
    """Return a new brain for a task."""
    return Brain.for_spaces(env.observation_space, env.action_space, seed, settings)


def play(brain: Brain, env: Env, seed: int) -> Iterator[Step]:
    """Drive a task for as long as steps are asked for."""
    brain.interrupt()
    action = brain.step(env.reset(seed=seed)[0])
    while True:
        observation, reward, terminated, truncated, info = env.step(action)
        driver = brain.signals["executed"].source
        failed = info.get("failed", False)
        action = brain.step(observation, float(reward), terminated, truncated, failed=failed)
        yield Step(float(reward), terminated or truncated, {**info, "driver": driver})
        if terminated or truncated:
            action = brain.step(env.reset()[0])


def returns(steps: Iterable[Step], *, or_success: bool = False) -> Iterator[tuple[int, float]]:
    """Yield the count of steps so far and the return at each episode's end, or its success if it has one."""
    total = 0.0
    for count, step in enumerate(steps, 1):
        total += step.reward
        if step.ended:
            yield count, float(step.info.get("is_success", total)) if or_success else total
            total = 0.0


def mean(values: ArrayLike, digits: int = 3) -> float:
    """Return a mean, rounded for a table."""
    return round(float(np.mean(np.asarray(values, float))), digits)


def panels(columns: int, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Return a figure and its axes, row by row."""
    figure = Figure((max(3.8 * columns, 6), 3.1 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def dots(axes: Axes, groups: Mapping[str, ArrayLike], title: str) -> None:
    """Draw each group's median as a bar, and each of its seeds as a dot."""
    for row, (name, group) in enumerate(groups.items()):
        values = np.atleast_1d(np.asarray(group, float))
        axes.barh(name, np.median(values), color=f"C{row % 10}", alpha=0.45)
        axes.plot(values, row + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1], "k.", markersize=4)
    axes.invert_yaxis()
    axes.set_title(title, fontsize=10)
    axes.tick_params(axis="y", labelsize=8)
