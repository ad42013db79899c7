"""Exploring with no reward: four rooms in a row, the first of which may hold a screen of pure noise."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.jit import Doubles
from sapience_ros.experiments.trial import Plan, Result, Table, dots, mean, panels

ROOMS, DOOR, STEP = 4, 0.15, 0.04  # each room is 1 x 1, with a door of this half-width in the middle
CELL, TICKS = 0.1, 3000
BRAINS: dict[str, Any] = {
    "default": {},
    "information gain": {"belief_network": {"curiosity": "information_gain"}},
    "random walk": {},
}


def move(place: Doubles, action: Doubles) -> Doubles:
    """Return where an action leads. Each room's floor turns the push by another quarter."""
    push = complex(*action) * 1j ** int(place[0]) * STEP
    x, y = np.clip(place + np.array([push.real, push.imag]), 0.001, [ROOMS - 0.001, 0.999])
    return np.array([x if int(x) == int(place[0]) or abs(y - 0.5) < DOOR else place[0], y])


def by_the_screen(place: Doubles) -> bool:
    """Whether a place is in the half of the first room that shows the noise."""
    return bool(place[0] < 0.5)


class Life(NamedTuple):
    """What one explorer did."""

    path: Doubles
    coverage: float
    model_error: float  # over the whole world, as a share of the error of expecting no change
    watched: float  # the share of its second half that it spent by the screen


def explore(name: str, seed: int, ticks: int, *, noisy: bool) -> Life:
    """Let a brain roam, or watch a random walk."""
    random, place, path, action = np.random.default_rng(seed), np.array([0.6, 0.5]), [], None
    brain = Brain.for_spaces(Box(-9, 9, (2 + noisy,)), Box(-1, 1, (2,)), seed, BRAINS[name])
    for _ in range(ticks):
        screen = [float(random.integers(4) * by_the_screen(place))] * noisy
        action = brain.step([*place, *screen], executed=action)
        if name == "random walk":
            action = random.uniform(-1, 1, 2)
        path.append(place := move(place, action))
    missed = still = 0.0
    for start in random.uniform(0, [ROOMS, 1], (300, 2)):
        end = move(start, action := random.uniform(-1, 1, 2))
        missed += float(np.square(brain.predict([*start, *[0.0] * noisy], action)[:2] - end).sum())
        still += float(np.square(start - end).sum())
    cells = len({tuple(cell) for cell in (np.array(path) // CELL).tolist()})
    watched = mean([by_the_screen(place) for place in path[ticks // 2 :]])
    return Life(np.array(path), cells * CELL**2 / ROOMS, missed / still, watched)


def run(plan: Plan) -> Result:
    """Explore without the screen and with it."""
    table: Table = {}
    figure, axes = panels(2, 2)
    for row, noisy in enumerate((False, True)):
        names = ("default", "information gain" if noisy else "random walk")
        ticks = TICKS // 2 if plan.quick and noisy else TICKS
        lives = {name: [explore(name, seed, ticks, noisy=noisy) for seed in plan.seeds(5)] for name in names}
        for name, each in lives.items():
            table[name + ", beside noise" * noisy] = {
                "coverage": mean([life.coverage for life in each]),
                "model's error": mean([life.model_error for life in each]),
                **({"time by the screen": mean([life.watched for life in each])} if noisy else {}),
            }
            axes[2 * row + 1].plot(*each[0].path.T, linewidth=0.5, label=name)
        shown = {
            name: [life.watched if noisy else life.coverage for life in each] for name, each in lives.items()
        }
        dots(axes[2 * row], shown, "Time by the screen" if noisy else "Share of the floor covered")
        for bounds in ((0, 0.5 - DOOR), (0.5 + DOOR, 1)):
            axes[2 * row + 1].vlines(range(1, ROOMS), *bounds, color="k")
        axes[2 * row + 1].axvspan(0, 0.5 * noisy, color="0.85")
        axes[2 * row + 1].set(xlim=(0, ROOMS), ylim=(0, 1), title="The first seed's paths")
    return Result(table, figure)
