"""Tasks that need a cell, learned from reward alone."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from sapience_ros.brain.brain import Brain
from sapience_ros.experiments.memory_tasks import Cues, OneTwoAx, StoreIgnoreRecall, TMaze
from sapience_ros.experiments.trial import Env, Plan, Result, Table, brain_for, dots, mean, panels, play

TASKS: dict[str, tuple[Callable[[], Env], int]] = {
    "T-maze": (TMaze, 5000),
    "Store-Ignore-Recall": (StoreIgnoreRecall, 4000),
    "1-2-AX": (OneTwoAx, 4000),
}
BRAINS: dict[str, dict[str, Any]] = {
    "default": {},
    "cells off": {"working_memory": {"cells": 0}},
    "paper": {"profile": "paper"},
}
CAP, JUDGED_EVERY, TRIALS, WANTED = 20_000, 2000, 200, 0.95


def accuracy(
    env: Env, ticks: int, seed: int, settings: Mapping[str, Any] | None = None, trials: int = 100
) -> float:
    """Train a brain, freeze it, and return its share of correct answers."""
    brain = brain_for(env, seed, settings)
    for _ in itertools.islice(play(brain, env, seed), ticks):
        pass
    brain.learning = False
    answers = (step.info["correct"] for step in play(brain, env, seed + 1) if "correct" in step.info)
    return mean(list(itertools.islice(answers, trials)))


def run(plan: Plan) -> Result:
    """Judge each brain on each task. The baselines get three seeds, and more trials to even out luck."""
    table: Table = {}
    figure, axes = panels(2 if plan.quick else 3)
    for panel, (task, (make, ticks)) in zip(axes, TASKS.items(), strict=False):
        scores = {
            name: [
                accuracy(make(), ticks, seed, settings, trials=200 if settings else 40 if plan.quick else 100)
                for seed in plan.seeds(3 if settings or task == "1-2-AX" else plan.seed_count)
            ]
            for name, settings in list(BRAINS.items())[: 2 if plan.quick else None]
        }
        for name, each in scores.items():
            passed = sum(score >= 0.95 for score in each)
            table[f"{task}, {name}"] = {"correct": mean(each), "seeds at 95%": passed, "seeds": len(each)}
        dots(panel, scores, f"{task}: correct after {ticks:,} ticks")
        panel.set_xlim(0, 1.03)
    return Result(table, figure)


def _passes(brain: Brain, env: Env, seed: int) -> bool:
    """Whether a frozen copy of a brain answers well enough."""
    twin = Brain.from_checkpoint(brain.checkpoint())
    twin.learning = False
    wrong = (not step.info["correct"] for step in play(twin, env, seed) if "correct" in step.info)
    return all(
        count <= (1 - WANTED) * TRIALS for count in itertools.accumulate(itertools.islice(wrong, TRIALS))
    )


def steps_to_solve(seed: int, settings: Mapping[str, Any] | None = None) -> int | None:
    """Return the steps after which one draw of the family is first solved, or None."""
    brain = brain_for(env := Cues.drawn(seed), seed, settings)
    for count, _ in enumerate(itertools.islice(play(brain, env, seed), CAP), 1):
        if count % JUDGED_EVERY == 0 and _passes(brain, Cues.drawn(seed), seed + count):
            return count
    return None


def cues(plan: Plan) -> Result:
    """Solve a new draw of the family with each seed, and the first again with no cells."""
    steps = {str(Cues.drawn(seed)): steps_to_solve(seed) for seed in plan.seeds()}
    if not plan.quick:
        steps |= {
            f"{Cues.drawn(seed)}, cells off": steps_to_solve(seed, BRAINS["cells off"])
            for seed in plan.seeds(1)
        }
    figure, (panel,) = panels(1)
    dots(panel, {name: count or CAP for name, count in steps.items()}, f"Steps to 95%, up to {CAP:,}")
    return Result({name: {"steps to 95%": count or "not solved"} for name, count in steps.items()}, figure)
